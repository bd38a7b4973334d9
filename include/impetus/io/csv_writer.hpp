#pragma once

#include <impetus/io/csv_header.hpp>
#include <impetus/io/recorder.hpp>

namespace impetus {

/// A row for each body of each sample.
template <class S>
class CsvWriter {
 public:
  /// `like` only gives the type of the state, and the number of its variables.
  CsvWriter(const std::filesystem::path& path, const S& like,
            std::vector<Quantity<Param<S>>> quantities = {})
      : variables_(like.variable_count()),
        quantities_(detail::checked(std::move(quantities))),
        header_(header()),
        file_(path, "wb") {
    file_.write(header_);
  }

  void operator()(const S& state) { write({state, quantities_}); }

 private:
  friend struct detail::Access;

  std::string header() const {
    std::vector<std::string> names = detail::leading_columns(S::dimensions);
    for (Index k = 0; k < variables_; ++k) names.push_back(detail::joined("variable ", k));
    for (const auto& quantity : quantities_) {
      names.push_back(detail::with_unit(quantity.name, quantity.unit));
      if (detail::variable_of(names.back())) names.back() += '_';
    }
    detail::require_distinct(names);
    std::string text;
    for (const std::string& name : names) text.append(cell(name)) += ',';
    for (const std::string& name : detail::trailing_columns(S::dimensions))
      text.append(name) += ',';
    text.back() = '\n';
    return text;
  }

  /// An apostrophe keeps a spreadsheet from taking a name for a formula.
  static std::string cell(const std::string& name) {
    const auto start = name.find_first_not_of(" \t\r\n");
    const bool formula = start != std::string::npos && name.find_first_of("=+-@") == start;
    std::string text = formula ? "'" : "";
    for (const char c : name) text.append(c == '"' ? 2 : 1, c == '\0' ? ' ' : c);
    return name.find_first_of(",;\t\"\r\n") == std::string::npos ? text : '"' + text + '"';
  }

  void write(const detail::Frame<S>& frame) {
    using detail::exact_text;
    const std::string time = exact_text(frame.time) + ',';
    const Index count = std::ssize(frame.variables);
    if (count > variables_) {
      detail::refuse("a sample has ", count,
                     " variables, but this CsvWriter was made from a state with ", variables_, ".");
    }
    std::string values;
    for (const auto& value : frame.variables) values += ',' + exact_text(value);
    values.append(variables_ - count, ',');
    for (const auto& value : frame.values) values += ',' + exact_text(value);
    std::string box;
    for (const auto& length : frame.box) box += ',' + exact_text(length);
    box += '\n';
    std::string text;
    for (const auto& body : frame.bodies) {
      text += time + exact_text(body.id);
      for (const auto& value : {body.mass, body.charge, body.radius})
        text += ',' + exact_text(value);
      for (const auto* vector : {&body.position, &body.velocity}) {
        for (const auto& value : *vector) text += ',' + exact_text(value);
      }
      text.append(values).append(body.pinned ? ",1," : ",0,").append(exact_text(body.species));
      text += box;
    }
    if (frame.bodies.empty())
      text = time + std::string(3 + 2 * S::dimensions, ',') + values + ",," + box;
    file_.write(text);
  }

  Index variables_;
  std::vector<Quantity<S>> quantities_;
  std::string header_;  ///< made before the file is opened, since it may be refused
  detail::File file_;
};

/// What a `CsvWriter` would have written for the recorder's samples.
template <class S>
void write_csv(const std::filesystem::path& path, const Recorder<S>& recorder) {
  S like;
  for (const auto& frame : detail::Access::frames(recorder)) {
    while (like.variable_count() < std::ssize(frame.variables)) like.add_variable(0);
  }
  CsvWriter writer(path, like, recorder.quantities());
  for (const auto& frame : detail::Access::frames(recorder)) detail::Access::write(writer, frame);
}

}  // namespace impetus
