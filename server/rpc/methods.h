// Every call of the service, with what it may do and where it queues.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/guard/access.h"
#include "server/rpc/backups.h"
#include "server/rpc/classify.h"
#include "server/rpc/collections.h"
#include "server/rpc/items.h"
#include "server/rpc/scenes.h"
#include "server/rpc/search.h"
#include "server/rpc/segment.h"
#include "server/rpc/status.h"
#include "server/rpc/synthesis.h"
#include "server/rpc/transfer.h"

namespace weft::rpc {

// Calls wait only for others in their lane, so that no kind of work starves another.
enum class Lane : std::uint8_t {
  kLight,   // Little work, though perhaps a wait for the disk.
  kQuery,   // What someone is waiting for.
  kBatch,   // Heavier, but with no progress to report.
  kLong,    // Uses every core, for seconds or more.
  kBulk,    // Moves a great deal of data, for minutes or more.
  kStream,  // Open for as long as the client likes. Any heavy work is done by shared workers.
};

struct Method {
  std::string_view name;
  Access access;
  Lane lane;
};

}  // namespace weft::rpc

#define WEFT_METHOD(Name, access, lane) \
  rpc::Method { #Name, Access::access, rpc::Lane::lane }

// Each transport expands this with a macro for each shape of call: (Name, access, lane).
#define WEFT_METHODS(UNARY, STREAMED, TWO_WAY) \
  UNARY(GetStatus, kRead, kLight)              \
  UNARY(CreateCollection, kWrite, kLight)      \
  UNARY(DescribeCollection, kRead, kLight)     \
  UNARY(ListCollections, kRead, kLight)        \
  UNARY(CalibrateCollection, kWrite, kBatch)   \
  UNARY(DropCollection, kWrite, kLight)        \
  TWO_WAY(Ingest, kWrite, kStream)             \
  UNARY(IngestOne, kWrite, kBatch)             \
  UNARY(GetItem, kRead, kLight)                \
  UNARY(ListItems, kRead, kLight)              \
  UNARY(UpdateItem, kWrite, kLight)            \
  UNARY(DeleteItem, kWrite, kLight)            \
  UNARY(Upload, kRead, kLight)                 \
  STREAMED(IngestScene, kWrite, kBulk)         \
  STREAMED(ClassifyScene, kRead, kLong)        \
  UNARY(GetScene, kRead, kLight)               \
  UNARY(DeleteScene, kWrite, kLight)           \
  UNARY(Search, kRead, kQuery)                 \
  UNARY(BatchSearch, kRead, kBatch)            \
  STREAMED(FindDuplicates, kRead, kLong)       \
  UNARY(Extract, kRead, kQuery)                \
  UNARY(Compare, kRead, kQuery)                \
  UNARY(Classify, kRead, kBatch)               \
  STREAMED(Cluster, kRead, kLong)              \
  STREAMED(Segment, kRead, kLong)              \
  STREAMED(Evaluate, kRead, kLong)             \
  TWO_WAY(Tune, kRead, kBulk)                  \
  UNARY(Inspect, kRead, kBatch)                \
  UNARY(Preview, kRead, kQuery)                \
  STREAMED(Synthesize, kRead, kLong)           \
  UNARY(Export, kRead, kBatch)                 \
  UNARY(Import, kWrite, kBatch)                \
  STREAMED(Rebuild, kWrite, kBulk)             \
  UNARY(CreateBackup, kWrite, kBulk)           \
  UNARY(ListBackups, kRead, kLight)            \
  STREAMED(VerifyBackups, kWrite, kBulk)       \
  STREAMED(RestoreBackup, kWrite, kBulk)
