#pragma once

#include <impetus/simulation/collisions/collisions.hpp>
#include <impetus/simulation/events/knot.hpp>
#include <numeric>

// Which bodies and walls are near each other, and how near.
namespace impetus::detail {

/// Two bodies, or a body and a wall. Their order is that in which impulses are applied.
struct Contact {
  bool wall;
  Index a;
  Index b;
  friend auto operator<=>(const Contact&, const Contact&) = default;
};

template <class S>
class Geometry {
  using T = typename S::Value;
  static constexpr int dim = S::dimensions;
  using Vector = Vec<T, dim>;
  using Vectors = typename Knot<S>::Vectors;
  using Bodies = Properties<T, S::capacity>;

 public:
  struct Separation {
    Vector normal;  ///< toward a
    T gap;
    T curvature;  ///< one over the distance of the centers, or 0 at a wall
  };

  template <class U>
  explicit Geometry(const std::vector<Wall<U>>& walls) {
    for (const Wall<U>& wall : walls) {
      wall.normal.check("Wall.normal", dim);
      wall.point.check("Wall.point", dim);
      const Vector normal = wall.normal.template as<T, dim>();
      const T length = sqrt(dot(normal, normal));
      require_positive("the length of Wall.normal", length);
      planes_.push_back({scaled(T(1 / length), normal), wall.point.template as<T, dim>()});
    }
  }

  Index walls() const { return std::ssize(planes_); }

  /// Body a's entry of a field, less b's.
  static Vector relative(const Contact& c, const Vectors& field) {
    const Vector own = read_vec<T>(field, c.a);
    return c.wall ? own : difference(own, read_vec<T>(field, c.b));
  }

  Separation separation(const Contact& c, const Vectors& q, const Bodies& bodies) const {
    const Vector apart = relative(c, q);
    if (c.wall) {
      const Plane& plane = planes_[c.b];
      return {plane.normal, dot(plane.normal, difference(apart, plane.point)) - bodies.radius(c.a),
              0};
    }
    const T distance = sqrt(dot(apart, apart));
    return {scaled(T(1 / distance), apart), distance - (bodies.radius(c.a) + bodies.radius(c.b)),
            1 / distance};
  }

  /// The gap near contact, in a form that is a polynomial in free flight. The search for roots then
  /// sees the closest approach however long the step.
  T smooth_gap(const Contact& c, const Vectors& q, const Bodies& bodies) const {
    if (c.wall) return separation(c, q, bodies).gap;
    const Vector apart = relative(c, q);
    const T reach = bodies.radius(c.a) + bodies.radius(c.b);
    return (dot(apart, apart) - reach * reach) / (2 * reach);
  }

  /// The size of the numbers whose difference is a gap.
  T extent(const Contact& c, const Vectors& q, const Bodies& bodies) const {
    const Vector other = c.wall ? planes_[c.b].point : read_vec<T>(q, c.b);
    T largest = bodies.radius(c.a);
    for (int axis = 0; axis < dim; ++axis)
      largest = max(largest, max(abs(q(c.a, axis)), abs(other[axis])));
    return largest;
  }

  /// Lists, in order, all that can come within `margin` between two knots, which may be one.
  void list_near(const Knot<S>& from, const Knot<S>& to, const Bodies& bodies, const T& margin,
                 std::vector<Contact>& found) {
    enclose(from, to, bodies, margin);
    found.clear();
    const auto moves = [&](Index i) { return bodies.mobile(i) > 0; };
    for (auto one = boxes_.begin(); one != boxes_.end(); ++one) {
      for (auto other = one + 1; other != boxes_.end() && other->low[axis_] <= one->high[axis_];
           ++other) {
        const Index a = std::min(one->body, other->body);
        const Index b = std::max(one->body, other->body);
        if (one->meets(*other) && (moves(a) || moves(b)) &&
            bodies.radius(a) + bodies.radius(b) > 0) {
          found.push_back({false, a, b});
        }
      }
      for (Index wall = 0; wall < walls() && moves(one->body); ++wall) {
        if (one->meets(planes_[wall])) found.push_back({true, one->body, wall});
      }
    }
    std::sort(found.begin(), found.end());
  }

 private:
  struct Plane {
    Vector normal;
    Vector point;
  };

  struct Box {
    Index body;
    Vector low, high;

    bool meets(const Box& other) const {
      bool apart = false;
      for_axes<dim>([&](int axis) {
        apart = apart || other.low[axis] > high[axis] || low[axis] > other.high[axis];
      });
      return !apart;
    }
    bool meets(const Plane& plane) const {
      const auto corner = [&](int axis) { return plane.normal[axis] > 0 ? low[axis] : high[axis]; };
      return dot(plane.normal, difference(make_vec<T, dim>(corner), plane.point)) <= 0;
    }
  };

  /// Makes a box round each body's path, and sorts them along the axis where they spread most.
  void enclose(const Knot<S>& from, const Knot<S>& to, const Bodies& bodies, const T& margin) {
    const T h = static_cast<T>(to.t - from.t);
    boxes_.resize(bodies.count);
    T widest = -1;
    for (int axis = 0; axis < dim; ++axis) {
      T least = std::numeric_limits<T>::infinity();
      T most = -least;
      for (Index i = 0; i < bodies.count; ++i) {
        const T& x0 = from.q(i, axis);
        const T& x1 = to.q(i, axis);
        // Over twice the most by which the quintic through both knots leaves their chord.
        const T bulge =
            (abs(T(h * from.v(i, axis) - (x1 - x0))) + abs(T(h * to.v(i, axis) - (x1 - x0)))) / 2 +
            h * h * (abs(from.a(i, axis)) + abs(to.a(i, axis))) / 16;
        const T reach = bodies.radius(i) + bulge + margin + T(1024 * epsilon<T>) * abs(x0);
        boxes_[i].body = i;
        boxes_[i].low[axis] = min(x0, x1) - reach;
        boxes_[i].high[axis] = max(x0, x1) + reach;
        least = min(least, x0);
        most = max(most, x0);
      }
      if (most - least > widest) {
        widest = most - least;
        axis_ = axis;
      }
    }
    std::sort(boxes_.begin(), boxes_.end(),
              [&](const Box& x, const Box& y) { return x.low[axis_] < y.low[axis_]; });
  }

  std::vector<Plane> planes_;
  std::vector<Box> boxes_;
  int axis_ = 0;
};

}  // namespace impetus::detail
