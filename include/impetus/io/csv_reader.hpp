#pragma once

#include <impetus/io/csv_header.hpp>
#include <impetus/io/frame_builder.hpp>
#include <unordered_set>

namespace impetus::detail {

/// The frames of a CSV file: the runs of rows that have one time.
template <class S>
class CsvFrames {
  using T = typename S::Value;
  using C = Time<T>;

 public:
  CsvFrames(const std::filesystem::path& path, const ReadOptions& options)
      : builder(path, options), header_(builder.lines, options, S::dimensions) {
    builder.columns = header_.columns;
    builder.numerals.expects_commas = header_.separator == ';';
    for (const TableColumn& column : header_.columns) {
      if (column.role == Role::time) time_cell_ = column.cell;
      if (column.role == Role::id) id_cell_ = column.cell;
      if (column.role == Role::box || column.role == Role::variable) shared_.push_back(column);
    }
    std::ranges::sort(shared_, {}, &TableColumn::axis);
  }

  FrameBuilder<S> builder;

  std::optional<S> next() {
    if (!pending_ && !read_row()) return std::nullopt;
    pending_ = false;
    const std::int64_t first_line = builder.lines.number();
    S state;
    state.set_time(time());
    read_shared(state);
    if (is_bodiless()) {
      builder.finish(state);
      for (const TableColumn& column : builder.columns) {
        if (column.is_extra()) builder.extras[column.name] = {std::string(row_.cells[column.cell])};
      }
      lone_.reset();
      return state;
    }
    settle_species();
    std::unordered_set<std::int64_t> ids;
    do {
      // A writer may be given two samples of one time, as before and after an event.
      pending_ =
          time() != state.time() || is_bodiless() || (header_.is_ours && !ids.insert(id()).second);
      if (pending_) break;
      require_shared(first_line);
      builder.add_body(row_.cells);
    } while (read_row());
    builder.finish(state);
    require_order(state, first_line);
    return state;
  }

 private:
  /// Passes over empty rows, comments and repetitions of the header.
  bool read_row() {
    Lines& lines = builder.lines;
    while (const auto line = lines.next()) {
      if (trimmed(*line).starts_with("# ") || trimmed(*line) == "#") continue;
      if (trimmed(*line).starts_with('#')) {
        lines.fail("it begins with ", excerpt(trimmed(*line)),
                   ". For a comment, put a space after the #. For a name, put it in quotes.");
      }
      row_.split(*line, header_.separator, &lines);
      if (row_.blank() || std::ranges::equal(row_.cells, header_.names)) continue;
      if (const std::string first = lowercase(row_.cells[0]);
          first.starts_with("total") || first == "sum" || first == "sum:")
        lines.fail("it is a row of totals, and no body. Remove it.");
      const auto& names = header_.names;
      bool fits = row_.cells.size() > header_.columns.back().cell;
      for (std::size_t k = 1; k < row_.cells.size(); ++k)
        fits = fits && (row_.cells[k].empty() || (k < names.size() && !names[k].empty()));
      if (fits) return true;
      lines.fail("it has ", row_.cells.size(), " cells, but the header in line ", header_.line,
                 " names ", header_.columns.size(), ". It begins with ", excerpt(row_.cells[0]),
                 header_.separator == ',' && row_.cells.size() > names.size()
                     ? ". Do its numbers hold commas?"
                     : ".");
    }
    return false;
  }

  C time() {
    if (!time_cell_) return 0;
    return builder.numerals.template number<C>(builder.lines, header_.names[*time_cell_],
                                               row_.cells[*time_cell_]);
  }

  std::int64_t id() {
    if (!id_cell_) return 0;
    return builder.numerals.whole(builder.lines, header_.names[*id_cell_], row_.cells[*id_cell_]);
  }

  /// Whether the row stands for a frame without bodies.
  bool is_bodiless() const {
    return std::ranges::all_of(header_.columns, [&](const TableColumn& column) {
      return column.role == Role::extra || column.role == Role::time || column.role == Role::box ||
             column.role == Role::variable || (header_.is_ours && row_.cells[column.cell].empty());
    });
  }

  /// The first body shows whether the species are numbers or names.
  void settle_species() {
    if (std::exchange(species_settled_, true)) return;
    for (TableColumn& column : builder.columns) {
      if (column.role == Role::symbol &&
          row_.cells[column.cell].find_first_not_of("0123456789.,+-eE") == std::string_view::npos &&
          row_.cells[column.cell].find_first_of("0123456789") <= 1)
        column.role = Role::species_number;
    }
  }

  void read_shared(S& state) {
    typename S::Vector box = state.box();
    shared_texts_.clear();
    for (const TableColumn& column : shared_) {
      const std::string_view text = shared_texts_.emplace_back(row_.cells[column.cell]);
      if (text.empty()) continue;
      const T value = builder.numerals.template number<T>(builder.lines, column.name, text);
      if (column.role == Role::variable) {
        if (state.add_variable(value) != column.axis)
          builder.lines.fail("it has ", excerpt(column.name), ", but lacks an earlier variable.");
      } else if (value < 0) {
        builder.lines.fail(excerpt(column.name), " is ", value, ", but must be zero or more.");
      } else if (column.axis < S::dimensions) {
        box[column.axis] = value;
      }
    }
    state.set_box(box);
  }

  void require_shared(std::int64_t first_line) const {
    for (std::size_t k = 0; k < shared_.size(); ++k) {
      const std::string_view text = row_.cells[shared_[k].cell];
      if (text.empty() || text == shared_texts_[k]) continue;
      builder.lines.fail(excerpt(shared_[k].name), " is ", excerpt(text), ", but belongs to the ",
                         "whole frame, and is ", excerpt(shared_texts_[k]), " in line ", first_line,
                         ".");
    }
  }

  /// A table that is sorted by body would otherwise pass for many frames of one body each.
  void require_order(const S& state, std::int64_t first_line) {
    const auto before = std::exchange(lone_, std::nullopt);
    if (state.size() != 1) return;
    lone_ = {id_cell_ ? state.id(0) : state.species(0), state.time(),
             before ? C(state.time() - before->time) : C(0)};
    if (before && before->id != lone_->id && before->advance * lone_->advance < 0) {
      builder.lines.fail_at(first_line,
                            "the time turns back, for another body. Sort the rows by time.");
    }
  }

  /// A frame of one body, and the time since the one before.
  struct LoneFrame {
    std::int64_t id;
    C time, advance;
  };

  CsvHeader header_;
  CsvRow row_;
  bool pending_ = false;  ///< `row_` is the first of the next frame
  bool species_settled_ = false;
  std::optional<std::size_t> time_cell_, id_cell_;
  std::vector<TableColumn> shared_;        ///< the box and the variables
  std::vector<std::string> shared_texts_;  ///< theirs, in the frame's first row
  std::optional<LoneFrame> lone_;          ///< the last frame, if it was such a one
};

}  // namespace impetus::detail
