// Import files: from their text, through the server's checks, to the record that would be stored.

#include <cstdlib>
#include <sstream>

#include <google/protobuf/stubs/logging.h>

#include "client/export_file.h"
#include "server/collection/validate.h"
#include "server/rpc/convert.h"
#include "server/rpc/transfer.h"
#include "server/store/codec.h"

namespace weft {
namespace {

absl::Status Check(const v1::ImportRequest& request) {
  WEFT_ASSIGN_OR_RETURN(const auto family,
                        SignatureFamily::Create(rpc::FromProto(request.collection().recipe())));
  for (const v1::ExportedItem& item : request.items()) {
    WEFT_ASSIGN_OR_RETURN(const ItemWrite write, rpc::FromProto(item));
    WEFT_RETURN_IF_ERROR(ValidateItem(write.record.item));
    WEFT_RETURN_IF_ERROR(family.space().FromParameters(write.record.parameters).status());
    if (!DecodeItem(write.record.item.id, Encode(write.record, NewVersion())).ok()) std::abort();
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const google::protobuf::LogSilencer quiet;
  std::istringstream file(std::string(data, data + size));
  weft::ReadExport(file, weft::Check).IgnoreError();
  return 0;
}
