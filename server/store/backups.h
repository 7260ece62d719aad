// The backups of a store that can make its own.
#pragma once

#include <cstdint>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

#include "base/status.h"
#include "core/progress.h"

namespace weft {

struct BackupInfo {
  std::uint32_t id = 0;
  std::time_t time = 0;
  std::uint64_t bytes = 0;
  absl::Status damage;  // Only Backups::Verify looks for any.
};

struct RestoreJob {
  // The answer of its receipt holds the names of the collections that it made.
  static std::string AnswerOf(const std::vector<std::string>& names);
  static std::vector<std::string> NamesIn(const std::string& answer);

  std::uint32_t backup = 0;  // 0 is the newest.
  std::string collection;    // Empty for all.
  std::string new_name;      // Empty to keep the collection's own.
  std::string receipt_key;
};

// Every method is thread-safe.
class Backups {
 public:
  virtual ~Backups() = default;

  // Backs up every collection at one moment, while writes go on, and succeeds only if the backup
  // can be restored. If `keep` is not 0, it then deletes all but that many of the newest. If a
  // backup was made under `receipt_key`, it returns that one instead.
  virtual absl::StatusOr<BackupInfo> Create(std::uint32_t keep, const std::string& receipt_key,
                                            const std::function<bool()>& cancelled) = 0;
  // Lists the backups, oldest first.
  virtual absl::StatusOr<std::vector<BackupInfo>> List() = 0;
  // Reads all of one backup, or of each if `id` is 0, and says what damage it has.
  virtual absl::StatusOr<std::vector<BackupInfo>> Verify(std::uint32_t id, Progress& progress) = 0;
  // Copies collections into the store, all or none, and returns their names there.
  virtual absl::StatusOr<std::vector<std::string>> Restore(const RestoreJob& job,
                                                           Progress& progress) = 0;
};

}  // namespace weft
