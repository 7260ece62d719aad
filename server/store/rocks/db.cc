#include "server/store/rocks/db.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <span>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <rocksdb/convenience.h>
#include <rocksdb/file_system.h>
#include <rocksdb/listener.h>
#include <spdlog/spdlog.h>

#include "server/periodic.h"
#include "server/store/rocks/inspection.h"
#include "server/store/rocks/keys.h"
#include "server/store/rocks/reclaim.h"
#include "server/store/rocks/salvage.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Mode = RocksInstance::Mode;

// A failure of the disk that may pass, as against damage or a fault in the program.
bool MayPass(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsUnavailable(status);
}

absl::Status DiskIsFull() {
  return ResourceExhausted(
      "the server's disk is full; free some space, or drop a collection or delete items");
}

// What has been logged, and is still to be written to tables.
std::uint64_t BytesInMemory(rocksdb::DB& db) {
  std::uint64_t bytes = 0;
  db.GetIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &bytes);
  return bytes;
}

// An opening writes what the logs hold to a table, and a new manifest. Twice their size is ample.
std::uint64_t RoomToOpen(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    const std::string name = file.path().filename();
    if (name.ends_with(".log") || name.starts_with("MANIFEST")) bytes += file.file_size(ignored);
  }
  return 2 * bytes;
}

// Writes `files` into a new folder under "set-aside", and returns it. Nothing ever deletes those.
absl::StatusOr<fs::path> SetAside(const fs::path& folder, const StandIns& files) {
  rocksdb::Env& env = *rocksdb::Env::Default();
  fs::path aside =
      folder / "set-aside" /
      fmt::format("{:%Y%m%dT%H%M%SZ}-{}", fmt::gmtime(std::time(nullptr)), files.begin()->first);
  std::error_code ignored;  // Writing the files then fails.
  fs::create_directories(aside, ignored);
  for (const auto& [name, bytes] : files)
    WEFT_RETURN_IF_ERROR(FromRocks(rocksdb::WriteStringToFile(&env, bytes, aside / name, true)));
  return aside;
}

// Damage to the last write of a log that was not sealed looks just like a tear, so it is kept.
void KeepTornTails(const fs::path& folder, const std::vector<LogFile>& logs,
                   const StandIns& stand_ins) {
  for (const LogFile& log : logs) {
    if (!stand_ins.contains(log.name)) continue;
    const std::string tail = log.bytes.substr(stand_ins.at(log.name).size());
    const auto aside = SetAside(folder, {{log.name + ".tail", tail}});
    spdlog::warn("left out an unfinished write of {} bytes at the end of {}{}", tail.size(),
                 log.name, aside.ok() ? "; it is kept in " + aside->string() : "");
  }
}

absl::Status SalvageAndReport(const fs::path& folder, const std::vector<LogFile>& logs,
                              Inspection& inspection) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> account, Salvage(logs, inspection));
  StandIns files{{"report.txt", fmt::format("{}\n", fmt::join(account, "\n"))}};
  for (const LogFile& log : logs) files[log.name] = log.bytes;
  WEFT_ASSIGN_OR_RETURN(const fs::path aside, SetAside(folder, files));
  // A saved index may hold what was lost.
  std::error_code error;
  fs::remove_all(folder / "index", error);
  if (error) return Unavailable("cannot remove the saved indexes: {}", error.message());
  for (const std::string& line : account) spdlog::warn("salvage: {}", line);
  spdlog::warn("salvage: the logs as they were, and this report, are in {}", aside.string());
  return absl::OkStatus();
}

}  // namespace

// Takes the place of RocksDB's own recovery, which covers only a full disk.
class RocksDb::FailureListener : public rocksdb::EventListener {
 public:
  explicit FailureListener(RocksDb& db) : db_(db) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override {
    if (reason == rocksdb::BackgroundErrorReason::kCompaction) {
      if (error->IsNoSpace()) db_.compaction_filled_disk_ = true;
      // It would meet the same damage each time, and interrupt the writes again.
      if (error->IsCorruption()) db_.room_to_compact_ = std::numeric_limits<std::uint64_t>::max();
    }
    db_.Fail(FromRocks(*error));
  }
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recover) override {
    *recover = false;
  }

 private:
  RocksDb& db_;
};

absl::StatusOr<std::shared_ptr<RocksDb>> RocksDb::Open(const fs::path& folder,
                                                       const RocksOptions& given) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return FailedPrecondition("cannot make the folder: {}", error.message());
  std::shared_ptr<RocksDb> db(new RocksDb(folder));
  rocksdb::Options& options = db->options_;
  WEFT_ASSIGN_OR_RETURN(options, BaseOptions(given.env));
  options.compaction_filter = &db->abandoned_;
  options.listeners.push_back(std::make_shared<FailureListener>(*db));
  // Whatever a start or a removal has to write must fit in the reserve. On a disk of 2 GiB or more,
  // logs and tables have RocksDB's default size.
  options.write_buffer_size = options.target_file_size_base = db->reserve_.size() / 4;
  options.max_bytes_for_level_base = options.max_compaction_bytes = db->reserve_.size();
  options.blob_file_size = options.write_buffer_size;
  WEFT_RETURN_IF_ERROR(db->Lock());
  WEFT_RETURN_IF_ERROR(db->OpenFirst(given.salvage));
  db->CheckSpace();
  db->watcher_ = RunPeriodically(100ms, [self = db.get()](const auto&) { self->Watch(); });
  return db;
}

// RocksDB's own lock is let go during each recovery, so the folder is locked as well.
absl::Status RocksDb::Lock() {
  folder_lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  bool in_use = flock(folder_lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (const int file = in_use ? -1 : open((folder_ / "LOCK").c_str(), O_RDONLY | O_CLOEXEC);
      file >= 0) {
    struct flock holder{.l_type = F_WRLCK};
    in_use = fcntl(file, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(file);
  }
  return in_use ? FailedPrecondition("the store is locked, so another weftd may be using it")
                : absl::OkStatus();
}

absl::Status RocksDb::OpenFirst(bool salvage) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<LogFile> logs, ReadLogs(*options_.env, folder_));
  WEFT_ASSIGN_OR_RETURN(Inspection found, Inspect(options_, folder_, logs));
  const bool damaged = HasDamageBeforeTheTail(logs);
  if (damaged && !salvage) {
    return DataLoss(
        "the store is damaged: its log has acknowledged writes that cannot be read; start once "
        "with --salvage, which keeps all that is intact and says what is lost");
  }
  const DiskReserve::Loan loan = reserve_.Borrow(RoomToOpen(folder_));
  if (damaged) WEFT_RETURN_IF_ERROR(SalvageAndReport(folder_, logs, found));
  if (!damaged) KeepTornTails(folder_, logs, found.stand_ins);
  absl::Status opened = OpenWritable(found.stand_ins);
  if (!MayPass(opened) || damaged || found.read_only == nullptr) return opened;
  Fail(opened);
  const MutexLock lock(mutex_);
  if (instance_ == nullptr) instance_ = std::move(found.read_only);
  stand_ins_ = std::move(found.stand_ins);
  return absl::OkStatus();
}

absl::Status RocksDb::OpenWritable(const StandIns& stand_ins) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<RocksInstance> opened,
                        RocksInstance::Open(options_, folder_, Mode::kWritable, stand_ins));
  // All that was replayed is in tables by now. RocksDB keeps a log from which it replayed nothing,
  // and with new writes behind it, its torn end would look like damage.
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> logs, LogNames(*options_.env, folder_));
  for (const std::string& name : std::span(logs).first(logs.size() - 1)) {
    const rocksdb::Status removed = options_.env->DeleteFile(folder_ / name);
    if (!removed.IsPathNotFound()) WEFT_RETURN_IF_ERROR(FromRocks(removed));
  }
  {
    const MutexLock lock(mutex_);
    instance_.swap(opened);
    failure_ = absl::OkStatus();
    changed_.NotifyAll();
  }
  // Format 1 has only less, so saying so is the whole migration. The write also shows a later
  // inspection where the tables end and the log begins.
  rocksdb::WriteBatch batch;
  batch.Put(keys::kFormat, std::to_string(kRocksFormat));
  return Write(batch);
}

RocksDb::~RocksDb() {
  watcher_ = {};
  // The flush only spares the next start a replay of the log, so its failure loses nothing.
  if (const auto db = instance(); db != nullptr && !trouble())
    db->raw().Flush({}).PermitUncheckedError();
  // The listener takes the lock, so RocksDB's threads must end without it held.
  std::shared_ptr<RocksInstance> closing;
  {
    const MutexLock lock(mutex_);
    closing.swap(instance_);
  }
  closing.reset();
  retired_.reset();
  if (folder_lock_ >= 0) close(folder_lock_);
}

std::shared_ptr<const RocksInstance> RocksDb::instance() const {
  const MutexLock lock(mutex_);
  return instance_;
}

std::optional<Trouble> RocksDb::trouble() const {
  const MutexLock lock(mutex_);
  const absl::Status cause = failure_.ok() && full_ ? DiskIsFull() : failure_;
  if (cause.ok()) return std::nullopt;
  return Trouble{.cause = absl::IsResourceExhausted(cause) ? "disk_full" : "io_error",
                 .message = std::string(MessageOf(cause)),
                 .stops_writes = true};
}

void RocksDb::Fail(const absl::Status& status) {
  const MutexLock lock(mutex_);
  failure_.Update(status);
}

absl::Status RocksDb::Write(rocksdb::WriteBatch& batch) {
  std::shared_ptr<RocksInstance> db;
  {
    const MutexLock lock(mutex_);
    WEFT_RETURN_IF_ERROR(failure_);
    db = instance_;
    ++writers_;
  }
  absl::Status status;
  const absl::Cleanup leave = [&] {
    const MutexLock lock(mutex_);
    failure_.Update(status);
    if (batch.Count() > 0) unsealed_since_ = Clock::now();
    if (--writers_ == 0) changed_.NotifyAll();
  };
  rocksdb::WriteOptions options;
  options.sync = true;
  status = FromRocks(db->raw().Write(options, &batch));
  return absl::Status(status);
}

absl::Status RocksDb::Commit(rocksdb::WriteBatch& batch, Purpose purpose) {
  if (purpose == Purpose::kAdd) {
    // A batch is written twice: to the log, and later to a table with all else that is in memory.
    const std::uint64_t needed = BytesInMemory(instance()->raw()) + (2 * batch.GetDataSize());
    return full_ || FreeSpace() < needed ? DiskIsFull() : Write(batch);
  }
  const absl::Cleanup note = [this] { removed_since_reclaim_ = true; };
  if (!full_) {
    if (absl::Status status = Write(batch); !absl::IsResourceExhausted(status)) return status;
  }
  {
    // The write that found the disk full has left the database to be opened again.
    const MutexLock lock(mutex_);
    const Clock::time_point deadline = Clock::now() + 5s;
    while (absl::IsResourceExhausted(failure_) && changed_.WaitUntil(mutex_, deadline)) {
    }
  }
  const DiskReserve::Loan loan = reserve_.Borrow(batch.GetDataSize());
  return Write(batch);
}

void RocksDb::Watch() {
  bool failed = false;
  {
    const MutexLock lock(mutex_);
    failed = !failure_.ok();
  }
  if (failed && Clock::now() >= next_reopening_) {
    const absl::Status status = Reopen();
    // An attempt replays the log, so it is not repeated at once.
    next_reopening_ = Clock::now() + (status.ok() ? 0s : 1s);
    const MutexLock lock(mutex_);
    if (!failure_.ok() && !status.ok() && !absl::IsAborted(status)) failure_ = status;
  }
  if (reserve_.Refill()) CheckSpace();
  Seal();
}

absl::Status RocksDb::Reopen() {
  const DiskReserve::Loan loan = reserve_.Borrow(RoomToOpen(folder_));
  const fs::path probe = folder_ / "probe";
  const rocksdb::Status probed = rocksdb::WriteStringToFile(options_.env, "probe", probe, true);
  options_.env->DeleteFile(probe).PermitUncheckedError();
  WEFT_RETURN_IF_ERROR(FromRocks(probed));

  if (std::shared_ptr<const RocksInstance> failed = instance(); failed->writable()) {
    rocksdb::CancelAllBackgroundWork(&failed->raw(), true);
    {
      const MutexLock lock(mutex_);
      while (writers_ > 0) changed_.Wait(mutex_);
    }
    // The write that failed may have reached the log. Its caller was told that it failed, and no
    // index has it, so it is left out.
    WEFT_ASSIGN_OR_RETURN(const std::vector<LogFile> logs, ReadLogs(*options_.env, folder_));
    const std::uint64_t last_sequence = failed->raw().GetLatestSequenceNumber();
    stand_ins_ = IntactBeginning(logs, last_sequence);
    stand_ins_.merge(WithoutTornEntry(options_, folder_, logs));
    WEFT_ASSIGN_OR_RETURN(std::shared_ptr<RocksInstance> for_reads,
                          RocksInstance::Open(options_, folder_, Mode::kReadOnly, stand_ins_));
    if (for_reads->raw().GetLatestSequenceNumber() < last_sequence)
      return DataLoss("the store's log is damaged; back up or export now, while reads still work");
    const MutexLock lock(mutex_);
    retired_ = std::exchange(instance_, std::move(for_reads));
  }
  // Most reads end within a moment. A backup may not, and then the next attempt looks again.
  for (int waits = 0; waits < 100 && retired_.use_count() > 1; ++waits)
    std::this_thread::sleep_for(5ms);
  if (retired_.use_count() > 1) return Aborted("the failed database is still being read");
  retired_.reset();
  if (FreeSpace() < RoomToOpen(folder_)) RemoveUnusedTables(options_, folder_, stand_ins_);
  if (compaction_filled_disk_.exchange(false)) room_to_compact_ = 2 * FreeSpace();
  WEFT_RETURN_IF_ERROR(OpenWritable(stand_ins_));
  stand_ins_.clear();
  return absl::OkStatus();
}

std::uint64_t RocksDb::FreeSpace() const {
  std::uint64_t free = 0;
  return options_.env->GetFreeSpace(folder_, &free).ok()
             ? free
             : std::numeric_limits<std::uint64_t>::max() / 4;
}

void RocksDb::CheckSpace() {
  const std::uint64_t room = FreeSpace() + reserve_.held();
  // Writes are taken while there is room for the reserve, for the tables that are still in memory,
  // and for the largest usual batch.
  const auto db = instance();
  full_ = room < reserve_.size() + BytesInMemory(db->raw()) + (2 * batch_limit());
  if (room >= room_to_compact_) room_to_compact_ = 0;
  const bool pause = !may_compact_ || full_ || room_to_compact_ > 0;
  if (db->writable() && db->raw().GetOptions().disable_auto_compactions != pause) {
    // After a failure, the next call tries again.
    db->raw()
        .SetOptions({{"disable_auto_compactions", fmt::to_string(pause)}})
        .PermitUncheckedError();
  }
}

// Follows the last write with an empty one, which proves to a later start that it was whole. Damage
// to it is then refused, and not taken for a tear. Busy writers do that for one another.
void RocksDb::Seal() {
  {
    const MutexLock lock(mutex_);
    if (full_ || !unsealed_since_ || Clock::now() < *unsealed_since_ + 5s) return;
    unsealed_since_.reset();
  }
  rocksdb::WriteBatch empty;
  Write(empty).IgnoreError();
}

void RocksDb::Abandon(const std::string& prefix) {
  abandoned_.Add(prefix);
  removed_since_reclaim_ = true;
}

void RocksDb::Reclaim(const std::stop_token& stop) {
  {
    const MutexLock lock(mutex_);
    if (!failure_.ok()) return;
  }
  const bool short_of_room = full_ || room_to_compact_ > 0;
  // Each attempt costs a compaction, so it waits until there may be something to gain.
  if (short_of_room && !removed_since_reclaim_.exchange(false)) return;
  const auto db = instance();
  // An eighth stays, for a start.
  const DiskReserve::Loan loan = short_of_room ? reserve_.Borrow(reserve_.size() / 8 * 7) : nullptr;
  if (!short_of_room) CollectGarbageIfWorthwhile(db->raw());
  while (const std::optional<std::string> prefix = abandoned_.Any()) {
    if (!CompactPrefix(db->raw(), *prefix, stop)) return;
    abandoned_.Remove(*prefix);
  }
  if (short_of_room) CollectAllGarbage(db->raw(), [this] { return FreeSpace(); }, stop);
}

}  // namespace weft
