#include "client/cli/remedies.h"

#include <map>

#include "base/remedy.h"
#include "proto/errors.h"

namespace weft::cli {

std::string Explained(const absl::Status& status) {
  static const std::map<std::string_view, std::string_view> kWords{
      {remedy::kAskForField.name, "ask for one with --field"},
      {remedy::kEnableBackups.name, "start weftd with --backup-dir"},
      {remedy::kExport.name, "or use `weft export`"},
      {remedy::kGivePixelSize.name, "give it with --pixel-size or in the manifest"},
      {remedy::kGiveToken.name, "give it with --token-file"},
      {remedy::kInspect.name, "`weft inspect` writes one"},
      {remedy::kKeepOriginals.name, "create a collection with --keep-originals"},
      {remedy::kLabelItems.name,
       "ingest one folder a class, or set labels with `weft update` or `weft cluster --label`"},
      {remedy::kLearnWeights.name, "`weft tune --learn` finds them"},
      {remedy::kListBackups.name, "`weft backups` lists those that exist"},
      {remedy::kListCollections.name, "`weft collections` lists those that exist"},
      {remedy::kRaiseSpoolLimit.name, "start weftd with a higher --spool-limit"},
      {remedy::kReplace.name, "use --replace to overwrite it, or --prefix to keep both"},
      {remedy::kReplaceOnImport.name,
       "use --replace to overwrite it, or import under another name"},
      {remedy::kResample.name,
       "create a collection with --set pixel_size=METRES to resample them to one size"},
      {remedy::kRestoreAs.name, "drop it, or restore it with --collection and --as"},
      {remedy::kSetOneValue.name, "give it one value with --set"},
      {remedy::kSetPage.name, "choose one with the setting page, as in --set page=1"},
      {remedy::kSetValueRange.name, "set one that holds them, as in --set value_range=LOW,HIGH"},
      {remedy::kTile.name, "ingest it with --tile"},
      {remedy::kUngroup.name, "group by another key, or by none with --group-by \"\""},
      {remedy::kVerifyBackups.name, "`weft verify` shows which backups are whole"}};
  std::string message(MessageOf(status));
  const std::optional<Advice> advice = Advice::Of(status);
  if (!advice || !kWords.contains(advice->name)) return message;
  // The last, since the message may quote a user's text that is the same.
  const std::size_t at = message.rfind(advice->text);
  return at == std::string::npos
             ? message
             : message.replace(at, advice->text.size(), kWords.at(advice->name));
}

std::string Explained(const v1::Error& error) { return Explained(ToStatus(error)); }

}  // namespace weft::cli
