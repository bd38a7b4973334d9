#pragma once

#include <impetus/steppers/choice.hpp>
#include <impetus/stepping/method_engine.hpp>

// The one place where the types of a force and of a stepper meet.
namespace impetus::detail {

template <class S, ForceLike F>
class HeldForce : public BoundForce<S> {
  using T = typename S::Value;
  using Vectors = VectorsFor<S>;
  using Packs = Field<Wide<T>, S::dimensions, S::capacity>;

 public:
  using Scratch = ScratchOf<AsForce<F>, S>;
  static constexpr ForceTraits known = traits_of<AsForce<F>, T, S::dimensions>;

  explicit HeldForce(F force) : force_(std::move(force)) { this->type = &type_tag<F>; }

  const F& force() const { return *force_; }
  Scratch& scratch(Purpose purpose) { return purpose == Purpose::step ? *steps_ : *samples_; }

  IMPETUS_DETAIL_COLD Cloned<Engine<S>> bind(const S& state, const Renumbering* renumbering) final {
    if constexpr (requires(F& force) { force.renumber(*renumbering); }) {
      if (renumbering != nullptr) {
        F renumbered = force();
        renumbered.renumber(*renumbering);
        return replace(std::move(renumbered), state);
      }
    }
    return set_up(force(), state);
  }

  /// As `bind`, with another force.
  IMPETUS_DETAIL_COLD Cloned<Engine<S>> replace(F next, const S& state) {
    Cloned<Engine<S>> engine = set_up(next, state);
    force_.emplace(std::move(next));
    return engine;
  }

  void accelerate(Purpose purpose, const PropertiesFor<S>& bodies, const T& t, const Vectors& q,
                  const Vectors& v, Vectors& a) final {
    evaluate_force(force(), bodies, scratch(purpose), t, q, v, a);
  }

  void accelerate_inputs(Purpose purpose, const PropertiesFor<S>& bodies, const T& t,
                         const Vectors& q, const Vectors& v, Vectors& a) final {
    if constexpr (!known.self_contained && !is_pack<T>) {
      const View<Vectors, PropertiesFor<S>, true> view(t, q, v, bodies);
      Accelerations out(a, bodies);
      if constexpr (requires { force().accelerate_inputs(view, out, *steps_); }) {
        if (!this->inputs.alone) {
          a.fill(0);
          return as_kernel<T>([&] { force().accelerate_inputs(view, out, scratch(purpose)); });
        }
      }
      accelerate(purpose, bodies, t, q, v, a);
    }
  }

  Noise noise([[maybe_unused]] const S& state) const final {
    if constexpr (known.noisy) return noise_of(as_force(force()), view_of(state));
    return {};
  }

  void begin_sample() final { follow(*samples_, *steps_); }
  void conclude(const std::exception_ptr& failure) final { detail::conclude(*steps_, failure); }

 protected:
  virtual Cloned<Engine<S>> make_engine(const F& force, Scratch& scratch, const S& state,
                                        ForceTraits& present) = 0;

  static void accelerate_on_packs(BoundForce<S>& bound, Purpose purpose,
                                  const PropertiesFor<S>& bodies, const Wide<T>& t, const Packs& q,
                                  const Packs& v, Packs& a) {
    auto& held = static_cast<HeldForce&>(bound);
    evaluate_force(held.force(), bodies, held.scratch(purpose), t, q, v, a);
  }

 private:
  IMPETUS_DETAIL_COLD Cloned<Engine<S>> set_up(const F& next, const S& state) {
    Scratch steps = prepare(as_force(next), state);
    Scratch samples = steps;
    ForceTraits present = present_traits<T, S::dimensions>(as_force(next));
    Cloned<Engine<S>> engine = make_engine(next, steps, state, present);
    engine->restart(state);
    if (steps_) reuse(steps, *steps_);
    steps_.emplace(std::move(steps));
    samples_.emplace(std::move(samples));
    this->traits = present;
    this->inputs = input_terms<T, S::dimensions>(as_force(next));
    return engine;
  }

  // None is empty after the first `bind`. A lambda cannot be assigned, but can be made anew.
  std::optional<F> force_;
  std::optional<Scratch> steps_, samples_;
};

/// A force and a stepper, which together choose an engine. With `Reacts`, an extension may add
/// reactions to the force.
template <class S, ForceLike F, Stepper Options, bool Reacts>
class Binding final : public HeldForce<S, F> {
  using Held = HeldForce<S, F>;
  using T = typename S::Value;
  static constexpr bool has_velocities = Options::Method::accepts_velocity;

  static constexpr ForceTraits with_reactions(ForceTraits force) {
    force.uses_velocity = force.uses_velocity || (Reacts && has_velocities);
    force.accepts_packs = force.accepts_packs && !Reacts;
    return force;
  }
  /// All that the force may do.
  static constexpr ForceTraits bounds = [] {
    ForceTraits force = Held::known;
    force.accepts_packs = force.accepts_packs || requires { requires F::may_accept_packs; };
    return with_reactions(force);
  }();

  static_assert(
      has_velocities || !bounds.uses_velocity || bounds.chosen_at_run_time,
      "impetus: this stepper would lose its order on a force that depends on velocity. Use "
      "Adaptive, or at a fixed step GaussLegendre, Rk4 or VelocityVerlet.");
  static_assert(
      !(is_dual<T> && bounds.noisy) || bounds.chosen_at_run_time,
      "impetus: derivatives cannot pass through a force that jumps or is approximate. Use "
      "all_pairs() with a smooth law.");

 public:
  Binding(F force, Options options) : Held(std::move(force)), stepper(std::move(options)) {}
  Cloned<BoundForce<S>> clone(Room* rooms) const override {
    return clone_of<BoundForce<S>>(*this, rooms);
  }

  Options stepper;

  /// What the engine and the scratch remember. With `Strict`, a method that cannot say so does not
  /// compile.
  template <bool Strict>
  void archive(Engine<S>& engine, Archive& ar) {
    with_engine_for(engine.chosen_for, [&]<class M, class Fields, ForceTraits Traits>() {
      using Chosen = EngineFor<M, Fields, Traits>;
      static_assert(Chosen::can_archive || !Strict,
                    "impetus: for checkpoints, a method's Memory needs a member "
                    "`void archive(auto& ar) { ar(its, members); }`.");
      static_cast<Chosen&>(engine).archive(ar);
    });
    if (ar.section("scratch")) detail::archive(this->scratch(Purpose::step), ar);
  }

  /// The memory that the larger of the engines for one body and for a full state takes.
  static constexpr std::size_t engine_size() {
    std::size_t size = 0;
    for (const Index bodies : {1, S::capacity}) {
      with_engine_for({bodies, 0, bounds}, [&]<class M, class Fields, ForceTraits Traits>() {
        size = std::max(size, sizeof(EngineFor<M, Fields, Traits>));
      });
    }
    return size;
  }

 private:
  /// Whether a method's engine need not know the force, and so is compiled once for all forces.
  template <class M, class Fields, ForceTraits Traits>
  static constexpr bool opaque = !inlines_force<Fields, Traits> && requires {
    requires M::template Worker<Fields>::needs_only_accelerations;
  };
  template <class M, class Fields, ForceTraits Traits>
  static constexpr bool on_packs =
      Traits.accepts_packs && requires { requires M::template Worker<Fields>::evaluates_packs; };

  template <class M, class Fields, ForceTraits Traits>
  using EngineFor = MethodEngine<
      S, M, Fields,
      std::conditional_t<opaque<M, Fields, Traits>,
                         OpaqueProblem<S, Traits.uses_velocity, on_packs<M, Fields, Traits>>,
                         Problem<S, F, Traits, Reacts>>,
      HasStep<Options>, HasTolerance<Options>>;

  /// Calls `use.operator()<Method, Fields, Traits>()` with what suits a situation.
  template <class Use>
  static constexpr void with_engine_for(const Situation& situation, const Use& use) {
    const auto choose = [&]<int N, ForceTraits Traits>() {
      Choice<Options>::template choose<T, N, Traits>(situation, [&]<class M>() {
        using Fit = std::conditional_t<Traits.uses_velocity && Held::known.uses_velocity, M,
                                       typename WithoutVelocity<M>::Type>;
        use.template operator()<Fit, Field<T, S::dimensions, N>, Traits>();
      });
    };
    if constexpr (bounds.chosen_at_run_time) {
      constexpr ForceTraits without_velocity = [] {
        ForceTraits force = bounds;
        force.uses_velocity = false;
        return force;
      }();
      if constexpr (has_velocities) {
        if (situation.force.uses_velocity) return choose.template operator()<S::capacity, bounds>();
      }
      choose.template operator()<S::capacity, without_velocity>();
    } else {
      // A state of run-time size that holds one body runs as if its type said so.
      if constexpr (S::capacity == Dynamic && !Reacts && !is_pack<T> && !bounds.noisy) {
        if (situation.bodies == 1) return choose.template operator()<1, bounds>();
      }
      choose.template operator()<S::capacity, bounds>();
    }
  }

  IMPETUS_DETAIL_COLD Cloned<Engine<S>> make_engine(const F& force, typename Held::Scratch& scratch,
                                                    const S& state, ForceTraits& present) override {
    present = with_reactions(present);
    if constexpr (bounds.chosen_at_run_time) refuse_unfit(present);
    auto settings = settings_of<Lane<T>>(stepper);
    if constexpr (bounds.noisy && HasTolerance<Options>) {
      allow_for_noise(settings, noise_of(as_force(force), view_of(state)).relative);
    }
    const Situation situation{state.size(), settings.tolerance, present};
    Cloned<Engine<S>> engine;
    with_engine_for(situation, [&]<class M, class Fields, ForceTraits Traits>() {
      using Chosen = EngineFor<M, Fields, Traits>;
      using Whole = Problem<S, F, Traits, Reacts>;
      if constexpr (opaque<M, Fields, Traits> && on_packs<M, Fields, Traits>)
        this->accelerate_packs = &Held::accelerate_on_packs;
      if constexpr (std::is_constructible_v<typename M::template Worker<Fields>, const Options&,
                                            Whole&>) {
        Whole f({*this, state, nullptr}, force, scratch);
        engine = engine.template make<Chosen>(this->engine_rooms, settings, situation,
                                              std::as_const(stepper), f);
      } else {
        engine =
            engine.template make<Chosen>(this->engine_rooms, settings, situation, situation.bodies);
      }
    });
    return engine;
  }

  /// What the assertions above say of a force that is known at compile time.
  static void refuse_unfit(const ForceTraits& force) {
    if (force.uses_velocity && !has_velocities) {
      refuse(
          "this stepper would lose its order on a force that depends on velocity. Use Adaptive, or "
          "at a fixed step GaussLegendre, Rk4 or VelocityVerlet.");
    }
    if (force.noisy && is_dual<T>) {
      refuse(
          "derivatives cannot pass through a force that jumps or is approximate. Use all_pairs() "
          "with a smooth law.");
    }
  }
};

}  // namespace impetus::detail
