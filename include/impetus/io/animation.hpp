#pragma once

#include <impetus/contacts/collisions.hpp>
#include <impetus/io/recorder.hpp>
#include <impetus/io/text.hpp>
#include <impetus/simulation/any_simulation.hpp>
#include <set>

namespace impetus {

/// A spring or a rod, from a body to another or to a fixed point. Bodies are named by their ids.
struct Link {
  std::int64_t body = 0;
  std::optional<std::int64_t> to = std::nullopt;
  Components<double> anchor = {};  ///< used without `to`
};

/// How to draw a recorded motion. Bodies are spheres of their radius, or dots if that is small.
struct Scene {
  std::string title = {};
  std::vector<Link> springs = {};
  std::vector<Link> rods = {};
  std::vector<Wall<>> walls = {};
  double trail = 0;                      ///< the time for which a body's path stays visible
  std::vector<std::string> names = {};   ///< by id
  std::vector<std::string> colors = {};  ///< by id, as CSS writes them
  std::string length_unit = "m";
  int up = 1;  ///< in three dimensions, the axis that points up: 0, 1 or 2
  /// For generalized coordinates: where to draw body i, from all positions (a row for each body).
  std::function<Components<double>(const Eigen::MatrixXd& q, Index i)> place = {};
};

namespace detail {

struct AnimationParts;

template <class S, class... Rest>
Parts<S> drawn_parts(const Simulation<S, Rest...>& sim) {
  return parts_of_force(sim.force(), sim.state(), true);
}
template <class T, int Dim, int N>
auto drawn_parts(const AnySimulation<T, Dim, N>& sim) {
  return Access::typed(sim).drawn_parts(*Access::trajectory(sim).force, sim.state());
}

/// Adds the rods, ropes, bonds and tethers of a simulation's force. Laws between one pair, such as
/// a spring and its damper, are drawn once.
template <class Sim>
Scene with_links(Scene scene, const Sim& sim) {
  const auto parts = drawn_parts(sim);
  std::set<std::tuple<std::int64_t, std::int64_t, double, double, double>> drawn;
  for (const auto& [ties, links] :
       {std::pair(&parts.rods, &scene.rods), std::pair(&parts.springs, &scene.springs)}) {
    for (const auto& tie : *ties) {
      if (!tie.acts()) continue;
      Link link{.body = sim.state().id(tie.a), .anchor = tie.anchor};
      if (tie.b >= 0) link.to = sim.state().id(tie.b);
      const std::int64_t other = link.to.value_or(-1);
      if (drawn
              .emplace(std::min(link.body, other), std::max(link.body, other), link.anchor[0],
                       link.anchor[1], link.anchor[2])
              .second)
        links->push_back(link);
    }
  }
  return scene;
}

}  // namespace detail

/// A recorded motion, ready for a page.
class Animation {
 public:
  /// Beyond either limit, only every second, third, ... sample becomes a frame, and the page says
  /// so.
  static constexpr Index most_frames = 20'000;
  static constexpr Index most_positions = 1'000'000;
  /// Beyond this the recording is refused.
  static constexpr Index most_bodies = 100'000;

  template <class S>
  Animation(const Recorder<S>& recorder, const Scene& scene = {})
      : title_(scene.title), samples_(recorder.size()) {
    const auto& frames = detail::Access::frames(recorder);
    if (frames.empty()) detail::refuse("the recorder holds no sample to animate.");
    for (const auto& frame : frames) {
      for (const auto& body : frame.bodies) note(body.id);
    }
    for (int axis = 0; axis < S::dimensions && !scene.place; ++axis)
      box_[axis] = static_cast<double>(frames.back().box[axis]);
    const Index room = std::min(most_frames, most_positions / std::max<Index>(1, std::ssize(ids_)));
    const Index stride = (samples_ + room - 3) / (room - 1) + (samples_ == 1 ? 1 : 0);
    for (Index k = 0; k < samples_;
         k = k == samples_ - 1 ? samples_ : std::min(k + stride, samples_ - 1)) {
      const auto& bodies = frames[k].bodies;
      Eigen::MatrixXd q = Eigen::MatrixXd::Zero(std::ssize(bodies), S::dimensions);
      std::vector<Sphere> spheres;
      for (Index i = 0; i < q.rows(); ++i) {
        for (int axis = 0; axis < S::dimensions; ++axis)
          q(i, axis) = static_cast<double>(bodies[i].position[axis]);
        spheres.push_back({bodies[i].id, static_cast<double>(bodies[i].radius)});
      }
      add_frame(static_cast<double>(frames[k].time), q, spheres, scene);
    }
    finish(scene);
  }

  /// The same, with the rods, ropes, bonds and tethers that the simulation's force now has.
  template <class S, detail::AnyKindOfSimulation Sim>
  Animation(const Recorder<S>& recorder, const Sim& sim, const Scene& scene = {})
      : Animation(recorder, detail::with_links(scene, sim)) {}

  /// How many of the recorder's samples the page shows.
  Index frames() const { return std::ssize(times_); }

 private:
  friend struct detail::AnimationParts;

  struct Sphere {
    std::int64_t id;
    double radius;
  };

  void note(std::int64_t id) {
    const auto place = std::ranges::lower_bound(ids_, id);
    if (place != ids_.end() && *place == id) return;
    if (std::ssize(ids_) == most_bodies)
      detail::refuse("a page can animate up to ", most_bodies, " bodies.");
    ids_.insert(place, id);
  }

  Index slot(std::int64_t id) const {
    const auto place = std::ranges::lower_bound(ids_, id);
    if (place == ids_.end() || *place != id)
      detail::refuse("a link names body ", id, ", which no sample holds.");
    return place - ids_.begin();
  }

  /// Each body takes four numbers: x, y, z and radius.
  void add_frame(double time, const Eigen::MatrixXd& q, const std::vector<Sphere>& spheres,
                 const Scene& scene) {
    if (times_.size() > 1 && (time - times_.back()) * (times_.back() - times_.front()) < 0) {
      detail::refuse("the samples turn back in time at t = ", times_.back(),
                     ". Record each direction apart.");
    }
    times_.push_back(time);
    const std::size_t first = numbers_.size();
    numbers_.resize(first + 4 * ids_.size(), detail::unset);
    for (Index i = 0; i < q.rows(); ++i) {
      const Components<double> point =
          scene.place ? scene.place(q, i) : Components<double>(q.row(i));
      double* body = &numbers_[first + 4 * slot(spheres[i].id)];
      for (int axis = 0; axis < 3; ++axis) {
        detail::require_finite("a position from Scene.place", point[axis]);
        body[axis] = point[axis];
        include(axis, point[axis] - spheres[i].radius, point[axis] + spheres[i].radius);
      }
      body[3] = spheres[i].radius;
      spatial_ = spatial_ || point[2] != 0;
    }
  }

  void include(int axis, double low, double high) {
    low_[axis] = std::min(low_[axis], low);
    high_[axis] = std::max(high_[axis], high);
  }

  /// The player gets coordinates from the middle, in units of the largest extent, as floats.
  void finish(const Scene& scene) {
    using namespace detail;
    require_non_negative("Scene.trail", scene.trail);
    if (scene.up < 0 || scene.up > 2) refuse("Scene.up is ", scene.up, ", but must be 0, 1 or 2.");
    for (const auto* links : {&scene.springs, &scene.rods}) {
      for (const Link& link : *links) {
        for (int axis = 0; axis < 3 && !link.to; ++axis) {
          require_finite("Link.anchor", link.anchor[axis]);
          include(axis, link.anchor[axis], link.anchor[axis]);
        }
      }
    }
    if (ids_.empty()) low_ = high_ = Vec3::Zero();
    for (int axis = 0; axis < 3; ++axis) {
      if (box_[axis] > 0) std::tie(low_[axis], high_[axis]) = std::pair(0.0, box_[axis]);
    }
    const Vec3 middle = low_ / 2 + high_ / 2;
    const Vec3 half = high_ / 2 - low_ / 2;
    const double unit = half.maxCoeff() > 0 ? half.maxCoeff() : 1;
    const auto direction = [](const Vec3& v) { return json_list(v, json_number); };
    const auto point = [&](const Components<double>& p) {
      return direction((p.as<double, 3>() - middle) / unit);
    };
    const auto link = [&](const Link& l) {
      return '[' + exact_text(slot(l.body)) + "," +
             (l.to ? exact_text(slot(*l.to)) : point(l.anchor)) + "]";
    };
    const auto wall = [&](const Wall<>& w) {
      require_positive("the length of Wall.normal", w.normal.as<double, 3>().norm());
      return '[' + direction(w.normal.as<double, 3>().normalized()) + "," + point(w.point) + "]";
    };
    const auto by_body = [&](const std::vector<std::string>& texts) {
      return json_list(ids_, [&](std::int64_t id) {
        return json_text(id < std::ssize(texts) ? texts[id] : "");
      });
    };
    for (std::size_t k = 0; k < numbers_.size(); ++k) {
      numbers_[k] = (numbers_[k] - (k % 4 < 3 ? middle[static_cast<Index>(k % 4)] : 0)) / unit;
    }
    json_ = "{\"times\":" + json_list(times_, exact_text<double>) +
            ",\"names\":" + by_body(scene.names) + ",\"colors\":" + by_body(scene.colors) +
            ",\"spatial\":" + (spatial_ ? "true" : "false") + ",\"up\":" + exact_text(scene.up) +
            ",\"periods\":" + direction(box_ / unit) + ",\"half\":" + direction(half / unit) +
            ",\"unit\":" + json_number(unit) + ",\"lengthUnit\":" + json_text(scene.length_unit) +
            ",\"trail\":" + json_number(scene.trail) +
            ",\"springs\":" + json_list(scene.springs, link) +
            ",\"rods\":" + json_list(scene.rods, link) +
            ",\"walls\":" + json_list(scene.walls, wall) +
            ",\"bodies\":" + json_binary<float>(std::exchange(numbers_, {})) + "}";
  }

  std::string title_;
  Index samples_;
  std::vector<std::int64_t> ids_;  ///< rising
  std::vector<double> times_, numbers_;
  Vec3 low_ = Vec3::Constant(std::numeric_limits<double>::infinity());
  Vec3 high_ = -low_;
  Vec3 box_ = Vec3::Zero();  ///< the player wraps positions into it
  bool spatial_ = false;
  std::string json_;
};

}  // namespace impetus
