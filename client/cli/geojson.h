// Regions from GeoJSON, and hits to it.
#pragma once

#include <filesystem>
#include <string>

#include "client/cli/output.h"
#include "client/client.h"

namespace weft::cli {

// Adds one region for each feature to `request`. Its name is the feature's id, if it has one,
// its label is the property `label_key`, and its other properties are its metadata. An empty
// `label_key` takes "label" or "class", in any case.
absl::Status ReadRegions(const std::filesystem::path& path, const std::string& label_key,
                         v1::IngestSceneRequest& request);

// A hit without a footprint has a null geometry.
Json FeatureOf(const v1::Hit& hit, const std::string& query, int rank);

}  // namespace weft::cli
