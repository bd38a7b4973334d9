#pragma once

#include <impetus/forces/per_body.hpp>

namespace impetus {

/// Forces that differ among the members of an ensemble. `sweep` makes it.
template <class Factory, class T, std::size_t Count>
struct Sweep {
  Factory factory;
  std::array<std::vector<T>, Count> parameters;
};

/// Member i has the force `factory(values[i], more[i]...)`. The factory is generic, such as
/// `[]<class S>(S k) { return bonds(list, Hooke<S>{.stiffness = k}); }`, as it is called on packs.
template <class Factory, std::ranges::range Values, std::ranges::range... More>
auto sweep(Factory factory, const Values& values, const More&... more) {
  using Given = std::ranges::range_value_t<Values>;
  using T = std::conditional_t<std::integral<Given>, double, Given>;
  Sweep<Factory, T, 1 + sizeof...(More)> result{
      std::move(factory),
      {std::vector<T>(std::begin(values), std::end(values)),
       std::vector<T>(std::begin(more), std::end(more))...}};
  for (const auto& list : result.parameters) {
    if (list.size() != result.parameters[0].size()) {
      detail::refuse("sweep() has ", result.parameters[0].size(), " values of one parameter and ",
                     list.size(), " of another, but needs one of each for each member.");
    }
  }
  return result;
}

namespace detail {

template <class F>
inline constexpr bool is_sweep = false;
template <class Factory, class T, std::size_t Count>
inline constexpr bool is_sweep<Sweep<Factory, T, Count>> = true;

template <class F>
concept ForceOrSweep = ForceLike<F> || is_sweep<F>;

/// The force of the members whose parameters `pick(list)` takes.
template <ForceOrSweep F, class Pick>
decltype(auto) force_of(const F& forces, [[maybe_unused]] const Pick& pick) {
  if constexpr (is_sweep<F>) {
    return std::apply([&](const auto&... lists) { return forces.factory(pick(lists)...); },
                      forces.parameters);
  } else {
    return (forces);
  }
}

/// Whether a factory can be given values of S.
template <class F, class S>
inline constexpr bool makes_from = true;
template <class Factory, class T, std::size_t Count, class S>
inline constexpr bool makes_from<Sweep<Factory, T, Count>, S> =
    []<std::size_t... I>(std::index_sequence<I...>) {
      return factory_gets_packs_or_duals_so_name_its_scalar_as_in_Hooke_of_S<
          Factory, std::tuple_element_t<I, std::array<S, Count>>...>;
    }(std::make_index_sequence<Count>{});

}  // namespace detail
}  // namespace impetus
