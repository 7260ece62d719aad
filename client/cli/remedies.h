// Errors in the words of the command line.
#pragma once

#include <string>

#include "base/status.h"
#include "weft/v1/types.pb.h"

namespace weft::cli {

// The message, with its way out given as commands and flags.
std::string Explained(const absl::Status& status);
std::string Explained(const v1::Error& error);

}  // namespace weft::cli
