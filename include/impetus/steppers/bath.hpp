#pragma once

#include <impetus/numeric/random.hpp>
#include <impetus/numeric/text.hpp>
#include <impetus/steppers/method.hpp>

// A method that says `is_random` has a worker that is made from `(slots, stepper, state)`, with a
// member `bath` and a `HeatMemory`. The engine tells that bath which numbers to draw.
namespace impetus::detail {

/// What the methods with a heat bath share.
struct BathMethod {
  static constexpr bool takes_members = true;
  static constexpr bool is_random = true;

  static void check_force(const ForceTraits& force, bool /*at_fixed_step*/) {
    if (!force.reacts && !force.has_mass_matrix) return;
    refuse(
        "a heat bath cannot act with ropes, DryFriction or a lagrangian(). Use rods or springs, "
        "and the bath's own friction.");
  }

  static std::string settings_text(const auto& bath) {
    return setting_text("temperature", bath.temperature) + setting_text("friction", bath.friction) +
           joined(" seed ", exact_text(bath.seed));
  }
};

/// The heat that the bodies took in during the step that led to a point.
template <class T>
struct HeatMemory {
  explicit HeatMemory(Index /*bodies*/) {}
  void archive(auto& /*ar*/) {}
  T heat = 0;
};

/// Velocities from Maxwell's distribution. Slots beyond the bodies get none, and nor do pinned
/// ones.
template <class Vectors>
class Bath {
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;
  using P = Pack<double>;
  using Column = Field<T, 1, Vectors::capacity>;
  static constexpr int dim = Vectors::dimensions;

 public:
  template <class S>
  IMPETUS_DETAIL_COLD Bath(Index slots, const S& state, const T& temperature, std::uint64_t seed)
      : speed(slots), mass(slots), seed_(seed), bodies_(state.size()), ids_(slots), drawn_(slots) {
    require_non_negative("temperature", temperature);
    for (Index i = 0; i < bodies_; ++i) {
      ids_(i) = static_cast<double>(state.id(i));
      if (state.pinned(i)) continue;
      if (any(state.mass(i) == T(0))) {
        refuse("mass of body ", i,
               " is 0, so heat would give it an infinite speed. Give it a mass, or pin it.");
      }
      mass(i) = state.mass(i);
      if (any(temperature > T(0))) speed(i) = impetus::sqrt(T(temperature / mass(i)));
    }
  }

  Column speed;  ///< sqrt(k T / m)
  Column mass;   ///< 0 for the slots that it leaves alone
  Draws<PerMember<T>> draws;

  /// Those of the present `draws`. They last until the next call.
  IMPETUS_DETAIL_KERNEL const Vectors& draw() {
    if constexpr (is_pack<T>) {
      for (Index i = 0; i < bodies_; ++i) {
        for (std::size_t k = 0; k < draws.member.parts.size(); ++k) {
          const auto normal =
              normal_numbers<dim>(seed_, draws.member.parts[k], ids_(i), draws.steps);
          for_axes<dim>(
              [&](int axis) { drawn_(i, axis).parts[k] = speed(i).parts[k] * normal[axis]; });
        }
      }
    } else if constexpr (std::same_as<L, P>) {
      for (Index block = 0; block * P::size < bodies_; ++block) {
        const auto normal = normal_numbers<dim>(seed_, draws.member, ids_[block], draws.steps);
        for_axes<dim>([&](int axis) { drawn_.element(block, axis) = speed[block] * normal[axis]; });
      }
    } else {
      for (Index first = 0; first < bodies_; first += P::size) {
        const int count = static_cast<int>(std::min<Index>(P::size, bodies_ - first));
        const P ids =
            P::generate([&](int lane) { return ids_(first + std::min(lane, count - 1)); });
        const auto normal = normal_numbers<dim>(seed_, draws.member, ids, draws.steps);
        for (int lane = 0; lane < count; ++lane) {
          for_axes<dim>([&](int axis) {
            drawn_(first + lane, axis) = speed(first + lane) * T(Base<T>(normal[axis][lane]));
          });
        }
      }
    }
    return drawn_;
  }

  /// The sum over the bodies and axes of the mass times `term(block, element)`.
  template <class Term>
  IMPETUS_DETAIL_INLINE T weighted_sum(const Term& term) const {
    L sum(0);
    for (int axis = 0; axis < dim; ++axis) {
      for (Index block = 0, blocks = mass.blocks(); block < blocks; ++block)
        sum = mul_add(mass[block], L(term(block, axis * blocks + block)), sum);
    }
    if constexpr (Vectors::width > 1) {
      return sum_of_lanes(sum);
    } else {
      return sum;
    }
  }

 private:
  std::uint64_t seed_;
  Index bodies_;
  Field<double, 1, Vectors::capacity> ids_;
  Vectors drawn_;
};

template <class T>
IMPETUS_DETAIL_INLINE void require_forwards(const T& step) {
  if (any(step < T(0))) refuse("a stepper with a heat bath cannot run backwards.");
}

}  // namespace impetus::detail
