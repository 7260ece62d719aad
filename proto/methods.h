// Every call of the service, in one table. The server's handlers, its two transports and the C++
// client are all declared from it, so a new call needs only its messages, its line in
// service.proto, its line here and its handler. A STREAMED response has a `progress` field. A
// TWO_WAY call's client is always kCustom.
#pragma once

// Expand it with a macro for each shape of call. Each gets:
//   Name    The call, whose messages are NameRequest and NameResponse.
//   access  Whether a read-only token may make it. See server/guard/access.h.
//   lane    Which calls it queues with. See server/rpc/method.h.
//   client  How client/client.h offers it: as a plain method with the kShort or kLong timeout, or
//           through a kCustom one that is written by hand.
// clang-format off
#define WEFT_METHODS(UNARY, STREAMED, TWO_WAY)            \
  UNARY(GetStatus,           kRead,  kLight,  kCustom)    \
  UNARY(CreateCollection,    kWrite, kLight,  kShort)     \
  UNARY(DescribeCollection,  kRead,  kLight,  kShort)     \
  UNARY(ListCollections,     kRead,  kLight,  kShort)     \
  UNARY(CalibrateCollection, kWrite, kBatch,  kShort)     \
  UNARY(DropCollection,      kWrite, kLight,  kShort)     \
  TWO_WAY(Ingest,            kWrite, kStream, kCustom)    \
  UNARY(IngestOne,           kWrite, kBatch,  kShort)     \
  UNARY(GetItem,             kRead,  kLight,  kShort)     \
  UNARY(ListItems,           kRead,  kLight,  kShort)     \
  UNARY(UpdateItem,          kWrite, kLight,  kShort)     \
  UNARY(DeleteItem,          kWrite, kLight,  kShort)     \
  UNARY(Upload,              kRead,  kLight,  kCustom)    \
  STREAMED(IngestScene,      kWrite, kBulk,   kCustom)    \
  STREAMED(ClassifyScene,    kRead,  kLong,   kLong)      \
  UNARY(GetScene,            kRead,  kLight,  kShort)     \
  UNARY(DeleteScene,         kWrite, kLight,  kLong)      \
  UNARY(Search,              kRead,  kQuery,  kShort)     \
  UNARY(BatchSearch,         kRead,  kBatch,  kShort)     \
  STREAMED(FindDuplicates,   kRead,  kLong,   kLong)      \
  UNARY(Extract,             kRead,  kQuery,  kShort)     \
  UNARY(Compare,             kRead,  kQuery,  kShort)     \
  UNARY(Classify,            kRead,  kBatch,  kLong)      \
  STREAMED(Cluster,          kRead,  kLong,   kLong)      \
  STREAMED(Segment,          kRead,  kLong,   kLong)      \
  STREAMED(Evaluate,         kRead,  kLong,   kLong)      \
  TWO_WAY(Tune,              kRead,  kBulk,   kCustom)    \
  UNARY(Inspect,             kRead,  kBatch,  kShort)     \
  UNARY(Preview,             kRead,  kQuery,  kShort)     \
  STREAMED(Synthesize,       kRead,  kLong,   kLong)      \
  UNARY(Export,              kRead,  kBatch,  kShort)     \
  UNARY(Import,              kWrite, kBatch,  kShort)     \
  STREAMED(Rebuild,          kWrite, kBulk,   kLong)      \
  UNARY(CreateBackup,        kWrite, kBulk,   kLong)      \
  UNARY(ListBackups,         kRead,  kLight,  kLong)      \
  STREAMED(VerifyBackups,    kWrite, kBulk,   kLong)      \
  STREAMED(RestoreBackup,    kWrite, kBulk,   kLong)
// clang-format on

// Expands to its other arguments unless `client` is kCustom.
#define WEFT_UNLESS_CUSTOM(client, ...) WEFT_FOR_##client(__VA_ARGS__)
#define WEFT_FOR_kShort(...) __VA_ARGS__
#define WEFT_FOR_kLong(...) __VA_ARGS__
#define WEFT_FOR_kCustom(...)
