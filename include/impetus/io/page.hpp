#pragma once

#include <impetus/io/animation.hpp>
#include <impetus/io/player.hpp>
#include <impetus/io/svg.hpp>

namespace impetus {

/// Animations and plots that share one clock.
struct Page {
  std::string title = {};
  std::string text = {};  ///< a paragraph under the title
  std::vector<Animation> animations = {};
  std::vector<Plot> plots = {};
  std::string time_unit = "s";
};

namespace detail {

struct AnimationParts {
  static std::string figure(const Animation& animation) {
    std::string html = "<figure class=\"scene\"><figcaption>" + markup_text(animation.title_) +
                       "</figcaption><canvas></canvas>";
    if (animation.frames() < animation.samples_) {
      html += "<p class=\"note\">Thinned to " + exact_text(animation.frames()) + " of " +
              exact_text(animation.samples_) + " samples.</p>";
    }
    return html + "</figure>\n";
  }
  static std::string json(const Animation& animation) { return animation.json_; }
};

}  // namespace detail

/// Writes one self-contained file, which works offline.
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
  using Slot = std::pair<std::string_view, std::string_view>;
  const std::array<Slot, 7> slots{{{"title", title},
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
