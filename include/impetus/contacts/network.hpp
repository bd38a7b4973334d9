#pragma once

#include <impetus/contacts/factor.hpp>
#include <impetus/numeric/vector.hpp>

namespace impetus::detail {

/// Bodies, and the contacts between them, of which some are held: they neither close nor open.
/// It keeps the factors of J M^-1 J^T for those, where J has a row for each contact's normal.
template <class T, int Dim>
class Network {
 public:
  using Vector = std::array<T, Dim>;

  struct Link {
    int a, b;       ///< bodies, of which 0 is all that cannot move
    Vector normal;  ///< toward a
    int row = -1;   ///< of the factors, if it is held
  };

  /// A vector for each body, and the pushes that it contains.
  struct Response {
    std::vector<Vector> field;
    std::vector<T> push;
  };

  std::vector<T> inverse_mass;
  std::vector<Link> links;

  /// Lets go of all links. It must follow any change of the members above.
  void release_all() {
    for (Link& link : links) link.row = -1;
    factor_.clear();
    rows_.clear();
    last_.assign(inverse_mass.size(), -1);
  }

  std::int64_t entries() const { return factor_.entries(); }
  bool holds(int k) const { return links[k].row >= 0; }

  /// The rate at which a unit push opens link k, if nothing is held.
  T compliance(int k) const { return inverse_mass[links[k].a] + inverse_mass[links[k].b]; }

  /// Holds link k, unless its compliance among the held ones is below `least`.
  void hold_above(int k, const T& least) {
    const T pivot = append(k);
    if (pivot > least) admit(k, pivot);
  }

  /// Holds link k, whose compliance among the held ones is known.
  void hold(int k, const T& pivot) {
    append(k);
    admit(k, pivot);
  }

  void release(int k) { factor_.remove(std::exchange(links[k].row, -1)); }

  T opening(int k, const Response& response) const {
    const Link& link = links[k];
    const Vector& a = response.field[link.a];
    const Vector& b = response.field[link.b];
    T rate = 0;
    for_axes<Dim>([&](int axis) { rate += link.normal[axis] * (a[axis] - b[axis]); });
    return rate;
  }

  void apply(int k, const T& push, Response& response) const {
    const Link& link = links[k];
    const T on_a = push * inverse_mass[link.a];
    const T on_b = push * inverse_mass[link.b];
    Vector& a = response.field[link.a];
    Vector& b = response.field[link.b];
    for_axes<Dim>([&](int axis) {
      a[axis] += on_a * link.normal[axis];
      b[axis] -= on_b * link.normal[axis];
    });
    response.push[k] += push;
  }

  /// Adds the pushes that stop the held links, which open at `bias(k)` plus the field's own rate.
  /// It corrects its own rounding until no rate is above `enough`, or that no longer helps.
  template <class Bias>
  void balance(Response& response, const Bias& bias, const T& enough, int rounds) {
    rates_.resize(rows_.size());
    for (T before = std::numeric_limits<T>::infinity(); rounds > 0; --rounds) {
      T worst = 0;
      for (int row = 0; row < factor_.size(); ++row) {
        const int k = rows_[row].link;
        rates_[row] = links[k].row == row ? T(opening(k, response) + bias(k)) : T(0);
        worst = max(worst, abs(rates_[row]));
      }
      if (worst <= enough || !(2 * worst < std::exchange(before, worst))) return;
      factor_.solve(rates_.data());
      for (int row = 0; row < factor_.size(); ++row) {
        if (rates_[row] != 0) apply(rows_[row].link, -rates_[row], response);
      }
    }
  }

 private:
  struct Row {
    int link;
    std::array<int, 2> earlier;  ///< for each end, the last end before it at the same body
  };

  T append(int k) {
    const Link& link = links[k];
    Row row{k, {-1, -1}};
    for (const int side : {0, 1}) {
      const int body = side == 0 ? link.a : link.b;
      if (body == 0) continue;
      row.earlier[side] = std::exchange(last_[body], 2 * factor_.size() + side);
      for (int end = row.earlier[side]; end >= 0; end = rows_[end / 2].earlier[end % 2]) {
        const Link& other = links[rows_[end / 2].link];
        if (other.row != end / 2) continue;
        T cosine = 0;
        for_axes<Dim>([&](int axis) { cosine += link.normal[axis] * other.normal[axis]; });
        factor_.add(other.row, (end % 2 == side ? cosine : T(-cosine)) * inverse_mass[body]);
      }
    }
    rows_.push_back(row);
    return factor_.append(compliance(k));
  }

  void admit(int k, const T& pivot) {
    factor_.admit(pivot);
    links[k].row = factor_.size() - 1;
  }

  SparseFactor<T> factor_;
  std::vector<Row> rows_;
  LazyVector<int, Dim> last_;  ///< for each body, its last end: twice a row, plus the side
  std::vector<T> rates_;
};

}  // namespace impetus::detail
