#pragma once

#include <impetus/forces/kernels/multipole/walk.hpp>
#include <numeric>

namespace impetus::detail {

/// The field of many sources at each of them, to a tolerance.
///
/// A rough pass finds the size of each body's field, and so the error that it can bear. The full
/// pass is then checked against direct sums for a sample of bodies, and repeated more finely if it
/// fails. Nothing is kept from earlier calls.
template <int Dim>
class MultipoleSolver {
  using Tree = SourceTree<Dim>;
  using L = Pack<double>;

 public:
  MultipoleSolver(double tolerance, Index bodies)
      : tree(tolerance < 4e-6 ? 8 : Expansion<Dim>::usual_order, bodies <= direct_up_to ? bodies
                                                                 : tolerance < 1e-4     ? 48
                                                                                        : 32),
        tolerance_(tolerance),
        walks_(threads_for(bodies, 1024)) {}

  /// For the tree's items, which must be finite and not empty.
  IMPETUS_DETAIL_NOINLINE void solve(double softening, bool with_potential) {
    tree.build(softening, threads());
    const std::size_t count = tree.items.size();
    for (auto& axis : fields.gradient) axis.resize(count);
    fields.potential.clear();
    if (!tree.cells[0].leaf()) pass(rough_, 1.3);
    if (with_potential) fields.potential.resize(count);
    if (tree.cells[0].leaf()) return pass(rough_, 0);

    const auto [least, most] =
        std::minmax_element(tree.charge.begin(), tree.charge.begin() + count);
    mixed_ = *least < 0 && *most > 0;
    weights_.assign(count, 0);
    weigh();
    double allowed = tolerance_ / 2;
    for (int round = 0; round < 6; ++round) {
      set_demands(0, allowed);
      pass(tree.expansion, 0.8);
      const double surprise = weigh();
      const double excess = sampled_error() / (0.75 * tolerance_);
      if (excess <= 1 && surprise <= 1.5) return;
      if (!(excess <= 1)) allowed /= 2 * std::min(100.0, excess);
    }
    pass(rough_, 0);
  }

  Tree tree;
  TreeFields<Dim> fields;

 private:
  /// Up to this many bodies it sums directly.
  static constexpr Index direct_up_to = 1000;

  int threads() const { return static_cast<int>(walks_.size()); }

  /// Stretches of slots are dealt out in turn, which shares out a dense core too.
  void pass(const Expansion<Dim>& expansion, double opening) {
    const Index count = std::ssize(tree.items);
    const int stretches = threads() == 1 || tree.cells[0].leaf() ? 1 : 8 * threads();
    in_parallel(threads(), [&](int part) {
      for (int k = part; k < stretches; k += threads()) {
        walks_[part].run({tree, expansion, opening, fields}, count * k / stretches,
                         count * (k + 1) / stretches);
      }
    });
  }

  double squared_field(std::size_t slot) const {
    double sum = 0;
    for (const auto& axis : fields.gradient) sum += axis[slot] * axis[slot];
    return sum;
  }

  /// Sets what each body's squared error is multiplied by in the tolerance's mean, from the present
  /// fields. Returns the rms factor by which the errors thereby count more.
  double weigh() {
    // A field that cancels to nothing has no relative error to speak of.
    const double floor = 1e-18 * tree.cells[0].charge * tree.cells[0].charge + 1e-280;
    const auto count = static_cast<double>(weights_.size());
    double force2 = floor;
    for (std::size_t slot = 0; mixed_ && slot < weights_.size(); ++slot) {
      force2 += tree.charge[slot] * tree.charge[slot] * squared_field(slot) / count;
    }
    double growth = 0;
    for (std::size_t slot = 0; slot < weights_.size(); ++slot) {
      const double weight = mixed_ ? tree.charge[slot] * tree.charge[slot] / force2
                                   : 1 / (squared_field(slot) + floor);
      growth += weight / (std::exchange(weights_[slot], weight) + 1e-300);
    }
    return std::sqrt(growth / count);
  }

  /// Returns the sum of the cell's weights.
  double set_demands(Index k, double allowed) {
    auto& cell = tree.cells[k];
    const double sum =
        cell.leaf()
            ? std::accumulate(weights_.begin() + cell.first, weights_.begin() + cell.last, 0.0)
            : set_demands(cell.children, allowed) + set_demands(cell.children + 1, allowed);
    cell.demand = std::sqrt(sum / static_cast<double>(cell.last - cell.first)) / allowed;
    return sum;
  }

  /// A few bodies whose fields nearly cancel can decide the mean. So the chance to be sampled has
  /// three
  /// equal parts: one for all alike, one by weight, and one by weight beside the others of a leaf.
  void set_chances() {
    chances_.resize(weights_.size());
    for (const auto& cell : tree.cells) {
      if (!cell.leaf()) continue;
      std::array three{weights_[cell.first], weights_[(cell.first + cell.last) / 2],
                       weights_[cell.last - 1]};
      const double typical =
          std::clamp(three[1], std::min(three[0], three[2]), std::max(three[0], three[2])) + 1e-300;
      for (Index slot = cell.first; slot < cell.last; ++slot)
        chances_[slot] = std::min(1e100, weights_[slot] / typical);
    }
    const std::array parts{1 / static_cast<double>(weights_.size()),
                           1 / std::reduce(weights_.begin(), weights_.end(), 1e-300),
                           1 / std::reduce(chances_.begin(), chances_.end(), 1e-300)};
    for (std::size_t slot = 0; slot < weights_.size(); ++slot) {
      chances_[slot] = (parts[0] + parts[1] * weights_[slot] + parts[2] * chances_[slot]) / 3;
    }
  }

  IMPETUS_DETAIL_KERNEL double sampled_error() {
    constexpr int samples = 128;
    const Index count = std::ssize(weights_);
    set_chances();
    std::array<Index, samples> chosen{};
    double passed = chances_[0];
    for (Index k = 0, slot = 0; k < samples; chosen[k++] = slot) {
      while (passed * samples < static_cast<double>(k) + 0.5 && slot + 1 < count)
        passed += chances_[++slot];
    }
    double sum = 0;
    for (int first = 0; first < samples; first += L::size) {
      const auto sample = [&](const LazyVector<double, Dim>& values) {
        return L::generate([&](int lane) { return values[chosen[first + lane]]; });
      };
      std::array<L, Dim> x;
      std::array<L, Dim> error;
      for_axes<Dim>([&](int axis) {
        x[axis] = sample(tree.position[axis]);
        error[axis] = -sample(fields.gradient[axis]);
      });
      add_direct<Dim>(tree, 0, count, x, error);
      for (const L& each : error)
        sum += sum_of_lanes(each * each * sample(weights_) / sample(chances_));
    }
    return std::sqrt(sum / samples / static_cast<double>(count));
  }

  double tolerance_;
  Expansion<Dim> rough_{2};
  std::vector<TreeWalk<Dim>> walks_;
  LazyVector<double, Dim> weights_, chances_;
  bool mixed_ = false;
};

}  // namespace impetus::detail
