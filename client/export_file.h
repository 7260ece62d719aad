// The portable form of a collection: JSON Lines of weft.v1.ExportLine. docs/storage.md describes
// it.
#pragma once

#include <functional>
#include <istream>
#include <ostream>
#include <string>

#include "client/client.h"

namespace weft {

// Visits every page of a collection.
absl::Status ForEachExportPage(const Client& client, v1::ExportRequest request,
                               const OnProgress& on_progress,
                               const std::function<absl::Status(v1::ExportResponse&)>& visit);

// Returns the number of items.
absl::StatusOr<std::size_t> WriteExport(const Client& client, const std::string& collection,
                                        std::ostream& out, const OnProgress& on_progress = nullptr);

// Gives `send` the file as requests of a few megabytes, at least one. Fails, naming the line, at
// the first that is wrong, or if the file is cut short.
absl::Status ReadExport(std::istream& in,
                        const std::function<absl::Status(v1::ImportRequest&)>& send);

}  // namespace weft
