#include "server/store/codec.h"

#include "server/store/records.pb.h"

namespace weft {
namespace {

void Fill(const Placement& placement, records::Placement& stored) {
  stored.set_scene(placement.scene);
  stored.set_x(placement.box[0]);
  stored.set_y(placement.box[1]);
  stored.set_pixel_size(placement.pixel_size);
  for (const LonLat& corner : placement.footprint)
    stored.mutable_footprint()->Add(corner.begin(), corner.end());
}

std::shared_ptr<const Placement> PlacementOf(const records::Item& item) {
  if (!item.has_placement()) return nullptr;
  const records::Placement& stored = item.placement();
  Placement placement{.scene = stored.scene(),
                      .box = {stored.x(), stored.y(), item.width(), item.height()},
                      .pixel_size = stored.pixel_size()};
  for (int i = 1; i < stored.footprint_size(); i += 2)
    placement.footprint.push_back({stored.footprint(i - 1), stored.footprint(i)});
  return std::make_shared<Placement>(std::move(placement));
}

void Fill(const Item& item, records::Item& stored) {
  stored.set_label(item.label);
  stored.mutable_metadata()->insert(item.metadata.begin(), item.metadata.end());
  if (item.placement == nullptr) return;
  Fill(*item.placement, *stored.mutable_placement());
  stored.set_width(item.placement->box[2]);
  stored.set_height(item.placement->box[3]);
}

Item ItemOf(std::string_view id, const records::Item& stored) {
  return {.id = std::string(id),
          .label = stored.label(),
          .metadata = {stored.metadata().begin(), stored.metadata().end()},
          .placement = PlacementOf(stored)};
}

}  // namespace

std::string Encode(const CollectionRecord& record) {
  const Recipe& recipe = record.info.recipe;
  records::Collection stored;
  stored.set_generation(record.generation);
  stored.set_preset(recipe.preset);
  stored.mutable_parameters()->insert(recipe.parameters.begin(), recipe.parameters.end());
  stored.set_extractor_version(recipe.version);
  stored.set_keep_originals(record.info.keep_originals);
  stored.set_pixel_size(record.info.pixel_size);
  return stored.SerializeAsString();
}

absl::StatusOr<CollectionRecord> DecodeCollection(std::string_view name, std::string_view bytes) {
  records::Collection stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("the record of collection '{}' is damaged", name);
  }
  return CollectionRecord{
      .info = {.name = std::string(name),
               .recipe = {.preset = stored.preset(),
                          .parameters = {stored.parameters().begin(), stored.parameters().end()},
                          .version = stored.extractor_version()},
               .keep_originals = stored.keep_originals(),
               .pixel_size = stored.pixel_size()},
      .generation = stored.generation()};
}

std::string Encode(const ItemRecord& record) {
  records::Item stored;
  stored.set_version(record.version);
  Fill(record.item, stored);
  stored.set_content_hash(record.content_hash);
  stored.set_width(record.width);
  stored.set_height(record.height);
  record.sent.ToMessage(*stored.mutable_sent());
  stored.mutable_signature()->Add(record.parameters.begin(), record.parameters.end());
  return stored.SerializeAsString();
}

absl::StatusOr<ItemRecord> DecodeItem(std::string_view id, std::string_view bytes) {
  records::Item stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("the record of item '{}' is damaged", id);
  }
  return ItemRecord{.item = ItemOf(id, stored),
                    .content_hash = stored.content_hash(),
                    .width = stored.width(),
                    .height = stored.height(),
                    .parameters = {stored.signature().begin(), stored.signature().end()},
                    .sent = SentFields::FromMessage(stored.sent()),
                    .version = stored.version()};
}

std::string EncodeItems(std::span<const IndexEntry> entries) {
  records::IndexItems stored;
  for (const IndexEntry& entry : entries) {
    stored.add_ids(entry.item->id);
    Fill(*entry.item, *stored.add_items());
  }
  return stored.SerializeAsString();
}

bool DecodeItems(const std::string& bytes, std::vector<Item>& items) {
  google::protobuf::Arena arena;
  auto& stored = *google::protobuf::Arena::CreateMessage<records::IndexItems>(&arena);
  if (!stored.ParseFromString(bytes) || stored.ids_size() != stored.items_size()) return false;
  items.reserve(stored.ids_size());
  for (int i = 0; i < stored.ids_size(); ++i)
    items.push_back(ItemOf(stored.ids(i), stored.items(i)));
  return true;
}

std::string Encode(const SceneRecord& record) {
  records::Scene stored;
  stored.set_content_hash(record.content_hash);
  stored.set_width(record.width);
  stored.set_height(record.height);
  stored.set_overview(record.overview);
  return stored.SerializeAsString();
}

absl::StatusOr<SceneRecord> DecodeScene(std::string_view id, std::string_view bytes) {
  records::Scene stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return DataLoss("the record of scene '{}' is damaged", id);
  return SceneRecord{.id = std::string(id),
                     .content_hash = stored.content_hash(),

                     .width = stored.width(),
                     .height = stored.height(),
                     .overview = stored.overview()};
}

std::string Encode(const Classifier& classifier, const ModelSpace& space,
                   const std::string& fingerprint) {
  records::Classifier stored;
  stored.set_fingerprint(fingerprint);
  stored.set_k(classifier.k);
  for (const Signature& centre : classifier.barycentres.centres)
    stored.mutable_barycentres()->Add(centre.data(), centre.data() + space.parameter_count());
  stored.mutable_calibration()->Add(classifier.calibration.weights.begin(),
                                    classifier.calibration.weights.end());
  stored.set_unknown_beyond(classifier.unknown_beyond);
  stored.set_held_out_accuracy(classifier.held_out_accuracy);
  stored.set_width(classifier.svm.width);
  stored.set_cost(classifier.svm.cost);
  stored.mutable_support()->Add(classifier.svm.support.begin(), classifier.svm.support.end());
  for (const SvmMachine& machine : classifier.svm.machines) {
    records::Classifier::Machine& out = *stored.add_machines();
    out.set_first(machine.first);
    out.set_second(machine.second);
    out.set_bias(machine.bias);
    out.mutable_support()->Add(machine.support.begin(), machine.support.end());
    out.mutable_coefficients()->Add(machine.coefficients.begin(), machine.coefficients.end());
  }
  return stored.SerializeAsString();
}

std::optional<Classifier> DecodeClassifier(const std::string& bytes, const ModelSpace& space,
                                           const std::string& fingerprint,
                                           const ClassifierOptions& options) {
  records::Classifier stored;
  if (!stored.ParseFromString(bytes) || stored.fingerprint() != fingerprint) return std::nullopt;
  Classifier classifier{.method = options.method,
                        .k = stored.k(),
                        .svm = {.kernel = options.kernel,
                                .width = stored.width(),
                                .cost = stored.cost(),
                                .support = {stored.support().begin(), stored.support().end()}},
                        .calibration = {{stored.calibration().at(0), stored.calibration().at(1),
                                         stored.calibration().at(2)}},
                        .unknown_beyond = stored.unknown_beyond(),
                        .held_out_accuracy = stored.held_out_accuracy()};
  for (std::span rest(stored.barycentres().data(), stored.barycentres_size());
       rest.size() >= space.parameter_count(); rest = rest.subspan(space.parameter_count())) {
    absl::StatusOr<Signature> centre = space.FromParameters(rest.first(space.parameter_count()));
    if (!centre.ok()) return std::nullopt;
    classifier.barycentres.centres.push_back(*std::move(centre));
  }
  for (const records::Classifier::Machine& machine : stored.machines()) {
    classifier.svm.machines.push_back(
        {.first = machine.first(),
         .second = machine.second(),
         .bias = machine.bias(),
         .support = {machine.support().begin(), machine.support().end()},
         .coefficients = {machine.coefficients().begin(), machine.coefficients().end()}});
  }
  return classifier;
}

}  // namespace weft
