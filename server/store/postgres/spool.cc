#include "server/store/postgres/spool.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/upload_id.h"

namespace weft::postgres {
namespace {

struct Copy {
  ~Copy() {
    if (file != nullptr) std::fclose(file);
  }

  std::FILE* file = nullptr;
  Spool::File borrowed;
};

class TableSpool : public Spool {
 public:
  TableSpool(std::shared_ptr<Pool> pool, std::uint64_t limit)
      : pool_(std::move(pool)), limit_(limit) {}

  absl::StatusOr<std::uint64_t> Append(const std::string& id, std::uint64_t size,
                                       std::uint64_t offset, std::string_view data) override {
    WEFT_RETURN_IF_ERROR(CheckUpload(id, size, limit_));
    std::uint64_t received = 0;
    const auto append = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(
          const Rows rows,
          session.Query("INSERT INTO weft.uploads VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET "
                        "size = excluded.size, used = now() RETURNING received",
                        {Parameter::Text(id), Parameter::Number(size)}));
      received = rows.Integer(0, 0);
      if (received == 0) WEFT_RETURN_IF_ERROR(MakeRoom(session));
      if (offset != received || offset >= size || data.empty()) return absl::OkStatus();
      if (data.size() > size - offset) return RunsPastItsSize();
      received += data.size();
      return session.Run(
          "WITH chunk AS (INSERT INTO weft.upload_chunks VALUES ($1, $2, $3)) UPDATE weft.uploads "
          "SET received = $4 WHERE id = $1",
          {Parameter::Text(id), Parameter::Number(offset), Parameter::Bytes(data),
           Parameter::Number(received)});
    };
    WEFT_RETURN_IF_ERROR(pool_->Transact(append));
    if (received < size) return received;
    WEFT_ASSIGN_OR_RETURN(const bool whole, ReadAll(id, nullptr));
    if (whole && received == size) return received;
    Delete(id);
    return DoesNotMatchItsId();
  }

  absl::StatusOr<Lease> Borrow(const std::string& id) override {
    WEFT_RETURN_IF_ERROR(CheckUpload(id, 1, 1));
    const auto copy = std::make_shared<Copy>();
    std::string name = std::filesystem::temp_directory_path() / "weft-XXXXXX";
    const int descriptor = mkstemp(name.data());
    if (descriptor >= 0) copy->file = fdopen(descriptor, "w");
    if (copy->file == nullptr || unlink(name.c_str()) != 0) return NoRoom();
    copy->borrowed = {.id = id, .path = fmt::format("/proc/self/fd/{}", descriptor)};
    WEFT_ASSIGN_OR_RETURN(const bool whole, ReadAll(id, copy->file));
    if (!whole) return NoSuchUpload();
    return Lease(copy, &copy->borrowed);
  }

  void Release(Lease lease) override { Delete(lease->id); }

 private:
  static absl::Status NoRoom() {
    return ResourceExhausted(
        "cannot copy the scene to the server's temporary folder, which may be full");
  }

  // Oldest first.
  absl::Status MakeRoom(Session& session) const {
    return session.Run(
        "DELETE FROM weft.uploads WHERE id IN (SELECT id FROM (SELECT id, sum(size) OVER newest AS "
        "total, count(*) OVER newest AS place FROM weft.uploads "
        "WINDOW newest AS (ORDER BY used DESC, id)) AS ranked WHERE total > $1::bigint OR place > "
        "4096)",
        {Parameter::Number(limit_)});
  }

  // Returns whether it matches its id. `to` may be null.
  absl::StatusOr<bool> ReadAll(const std::string& id, std::FILE* to) const {
    UploadId hash;
    for (std::size_t start = 0;;) {
      WEFT_ASSIGN_OR_RETURN(
          const Rows rows,
          pool_->Query("SELECT data FROM weft.upload_chunks WHERE id = $1 AND start = $2",
                       {Parameter::Text(id), Parameter::Number(start)}));
      if (rows.size() == 0) return hash.Finish() == id;
      const std::string_view data = rows.Bytes(0, 0);
      hash.Add(data);
      start += data.size();
      if (to != nullptr &&
          (std::fwrite(data.data(), 1, data.size(), to) != data.size() || std::fflush(to) != 0))
        return NoRoom();
    }
  }

  // One that stays makes way for others later.
  void Delete(const std::string& id) const {
    pool_->Query("DELETE FROM weft.uploads WHERE id = $1", {Parameter::Text(id)}).IgnoreError();
  }

  std::shared_ptr<Pool> pool_;
  std::uint64_t limit_;
};

}  // namespace

std::unique_ptr<Spool> MakeSpool(std::shared_ptr<Pool> pool, std::uint64_t limit) {
  return std::make_unique<TableSpool>(std::move(pool), limit);
}

}  // namespace weft::postgres
