#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

#include <impetus/io/animation.hpp>
#include <impetus/io/player.hpp>
#include <impetus/io/svg.hpp>

namespace impetus {

/// Animations and plots that share one clock.
struct Page {
  /// Rows of text. The first is the header.
  struct Table {
    std::string title = {};
    std::vector<std::vector<std::string>> rows = {};
  };

  std::string title = {};
  std::string text = {};  ///< a paragraph under the title
  std::vector<Animation> animations = {};
  std::vector<Plot> plots = {};
  std::string time_unit = "s";
  std::vector<Table> tables = {};
};

namespace detail {

struct AnimationParts {
  static std::string figure(const Animation& animation) {
    std::string html = "<figure class=\"scene\"><figcaption>" + markup_text(animation.title_) +
                       "</figcaption><canvas role=\"img\" aria-label=\"Animation. " +
                       markup_text(animation.title_) + "\"></canvas>";
    if (animation.frames() < animation.samples_) {
      html += "<p class=\"note\">Thinned to " + exact_text(animation.frames()) + " of " +
              exact_text(animation.samples_) + " samples.</p>";
    }
    return html + "</figure>\n";
  }
  static std::string json(const Animation& animation) { return animation.json_; }
};

inline std::string table_figure(const Page::Table& table) {
  std::string html = "<figure><figcaption>" + markup_text(table.title) + "</figcaption><table>\n";
  const char* tag = "th";
  for (const auto& row : table.rows) {
    html += "<tr>";
    for (const std::string& cell : row)
      append(html, {"<", tag, ">", markup_text(cell), "</", tag, ">"});
    html += "</tr>\n";
    tag = "td";
  }
  return html + "</table></figure>\n";
}

}  // namespace detail

/// Writes one self-contained file, which works offline. If its folder has an `index.html`, it links
/// to that.
inline void write_html(const std::filesystem::path& path, const Page& page) {
  using namespace detail;
  std::string scenes;
  for (const Animation& animation : page.animations) scenes += AnimationParts::figure(animation);
  std::string plots;
  const std::string plot_data = json_list(page.plots, [&](const Plot& plot) {
    const Figure figure(plot);
    plots += "<figure class=\"plot\">" + figure.svg() + "</figure>\n";
    return figure.json();
  });
  const std::string data = "{\"timeUnit\":" + json_text(page.time_unit) +
                           ",\"plots\":" + plot_data +
                           ",\"scenes\":" + json_list(page.animations, AnimationParts::json) + "}";

  const std::string title = markup_text(page.title);
  const std::string text = markup_text(page.text);
  std::string tables;
  for (const Page::Table& table : page.tables) tables += table_figure(table);
  const bool has_index =
      path.filename() != "index.html" && std::filesystem::exists(path.parent_path() / "index.html");
  using Slot = std::pair<std::string_view, std::string_view>;
  const std::array<Slot, 9> slots{
      {{"title", title},
       {"index", has_index ? "<nav><a href=\"index.html\">Index</a></nav>" : ""},
       {"tables", tables},
       {"text", text},
       {"scenes", scenes},
       {"plots", plots},
       {"data", data},
       {"style", player_css},
       {"script", player_js}}};
  // One pass, so that what is filled in is never taken for a slot.
  std::string html;
  std::string_view rest = player_html;
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t close = rest.find("}}", open);
    html += rest.substr(0, open);
    html += std::ranges::find(slots, rest.substr(open + 2, close - open - 2), &Slot::first)->second;
    rest.remove_prefix(close + 2);
  }
  replace_file(path, html += rest);
}

}  // namespace impetus

// It must come last.
#include <impetus/numeric/close_header.hpp>
