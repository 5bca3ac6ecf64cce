#pragma once

#include <optional>
#include <spool/train/checkpoint.hpp>
#include <spool/train/evaluate.hpp>

namespace spool {

/// What a report shows. Any of it may be left out.
struct Report {
  std::string title = "Training run";  ///< The page's heading, as plain text.
  std::string status = {};             ///< A few words on how the run stands.
  /// A row per epoch, as from Trainer::fit(). Each score is drawn together with its "val_" twin.
  History epochs = {};
  History steps = {};  ///< Finer training curves, placed by a column "step" in both tables.
  std::optional<Evaluation> evaluation = {};    ///< For the confusion matrix and the mistakes.
  std::vector<std::string> class_names = {};    ///< Classes without a name go by their number.
  std::vector<std::string> feature_names = {};  ///< For inputs that are rows of a table.
  RunSettings settings = {};                    ///< Listed by name.
};

/// Writes one web page that needs no other file and no network. It replaces `path` in one piece.
void write_report(const Report& report, const std::filesystem::path& path);

}  // namespace spool
