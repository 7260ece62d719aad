// Filters: the input as a serialised message, and each of its lines as a --where or a --bbox.

#include <absl/strings/str_split.h>
#include <google/protobuf/stubs/logging.h>

#include "client/cli/arguments.h"
#include "server/rpc/convert.h"

namespace weft {
namespace {

class Typed : public cli::Flags {
 public:
  explicit Typed(const std::string& text) : lines_(absl::StrSplit(text, '\n')) {}

  void Optional(const std::string& name, Target target, const std::string& /*help*/) override {
    if (name == "--where")
      *std::get<std::vector<std::string>*>(target) = {lines_.begin() + 1, lines_.end()};
    if (name == "--bbox") *std::get<std::string*>(target) = lines_.front();
  }
  void Required(const std::string& name, Target target, const std::string& help) override {
    Optional(name, target, help);
  }

 private:
  std::vector<std::string> lines_;
};

void Apply(const v1::Filter& message, const std::string& text) {
  const Item item{.label = "oak",
                  .metadata = {{"year", "2019"}, {"text", text}},
                  .placement = std::make_shared<Placement>(
                      Placement{.scene = "s", .footprint = {{179, 1}, {-179, 2}}})};
  if (const absl::StatusOr<Filter> filter = rpc::FromProto(message); filter.ok())
    filter->Accepts(item);
}

void Try(const std::string& text) {
  const google::protobuf::LogSilencer quiet;
  if (v1::Filter sent; sent.ParseFromString(text)) Apply(sent, text);
  cli::FilterFlags flags;
  Typed typed(text);
  flags.Declare(typed);
  if (v1::Filter parsed; flags.Fill(parsed).ok()) Apply(parsed, text);
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weft::Try({data, data + size});
  return 0;
}
