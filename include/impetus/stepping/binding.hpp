#pragma once

#include <impetus/forces/parts.hpp>
#include <impetus/steppers/few_variables.hpp>
#include <impetus/steppers/rattle.hpp>
#include <impetus/stepping/fitness.hpp>
#include <impetus/stepping/mechanism.hpp>
#include <impetus/stepping/method_engine.hpp>

// The one place where the types of a force and of a stepper meet.
namespace impetus::detail {

template <class S, ForceLike F>
class HeldForce : public BoundForce<S> {
  using T = typename S::Value;
  using Vectors = VectorsFor<S>;

 public:
  using Scratch = ScratchOf<AsForce<F>, S>;
  static constexpr ForceTraits known = traits_of<AsForce<F>, T, S::dimensions>;

  explicit HeldForce(F force) : force_(std::move(force)) { this->type = &type_tag<F>; }

  const F& force() const { return *force_; }
  Scratch& scratch(Purpose purpose) { return purpose == Purpose::step ? *steps_ : *samples_; }

  IMPETUS_DETAIL_COLD Cloned<Engine<S>> bind(S& state, const Renumbering* renumbering) final {
    if constexpr (requires(F& force) { force.renumber(*renumbering); }) {
      if (renumbering != nullptr) {
        F renumbered = force();
        renumbered.renumber(*renumbering);
        return replace(std::move(renumbered), state);
      }
    }
    return set_up(force(), state);
  }

  IMPETUS_DETAIL_COLD Cloned<Joints<S>> joints_for(
      [[maybe_unused]] const S& state,
      [[maybe_unused]] const Renumbering* renumbering) const final {
    if constexpr (known.constrains) {
      F renumbered = force();
      if (renumbering != nullptr) renumber(renumbered, *renumbering);
      prepare(as_force(renumbered), state);
      return parts_of_force(renumbered, state).joints(this->joints.get());
    }
    return {};
  }

  /// As `bind`, with another force.
  IMPETUS_DETAIL_COLD Cloned<Engine<S>> replace(F next, S& state) {
    Cloned<Engine<S>> engine = set_up(next, state);
    force_.emplace(std::move(next));
    return engine;
  }

  void accelerate(Purpose purpose, const PropertiesFor<S>& bodies, const T& t, const Vectors& q,
                  const Vectors& v, Vectors& a, TrialVariables<T> variables) final {
    evaluate_force(force(), bodies, scratch(purpose), t, q, v, a, variables);
  }

  void accelerate_inputs(Purpose purpose, const PropertiesFor<S>& bodies, const T& t,
                         const Vectors& q, const Vectors& v, Vectors& a,
                         TrialVariables<T> variables) final {
    if constexpr (!known.self_contained && !is_pack<T>) {
      const auto view = trial_view(t, q, v, bodies, variables);
      Accelerations out(a, bodies);
      if constexpr (requires { force().accelerate_inputs(view, out, *steps_); }) {
        if (!this->inputs.alone) {
          a.fill(0);
          clear_rates(view);
          return as_kernel<T>([&] { force().accelerate_inputs(view, out, scratch(purpose)); });
        }
      }
      accelerate(purpose, bodies, t, q, v, a, variables);
    }
  }

  void extend([[maybe_unused]] Trajectory<S>& trajectory) const final {
    if constexpr (known.reacts)
      detail::extend(as_force(force()), trajectory, properties_of(trajectory.state));
    if constexpr (has_parts) {
      if (this->joints || this->inertia)
        trajectory.template attach<Mechanism<S>>(trajectory.state, this->joints.get());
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

  template <class Value, class Other = Field<Value, S::dimensions, S::capacity>>
  static void accelerate_on(BoundForce<S>& bound, Purpose purpose, const PropertiesFor<S>& bodies,
                            const Value& t, const Other& q, const Other& v, Other& a,
                            TrialVariables<Value> variables) {
    auto& held = static_cast<HeldForce&>(bound);
    evaluate_force<true>(held.force(), bodies, held.scratch(purpose), t, q, v, a, variables);
  }

 private:
  static constexpr bool has_parts = (known.constrains || known.has_mass_matrix) && !is_pack<T>;

  IMPETUS_DETAIL_COLD Cloned<Engine<S>> set_up(const F& next, S& state) {
    Scratch steps = prepare(as_force(next), state);
    Scratch samples = steps;
    ForceTraits present = present_traits<T, S::dimensions>(as_force(next));
    const bool uses_velocity = present.uses_velocity || present.moves_variables;
    Cloned<Engine<S>> engine = make_engine(next, steps, state, present);
    if constexpr (has_parts) {
      link(next, state, present);
      if (this->joints) this->joints->refines = uses_velocity && engine->fixed_step() == 0;
    }
    engine->restart(state);
    if (steps_) reuse(steps, *steps_);
    steps_.emplace(std::move(steps));
    samples_.emplace(std::move(samples));
    this->traits = present;
    this->terms_use_velocity = uses_velocity;
    // A mass matrix mixes the shares of all terms.
    this->inputs = present.has_mass_matrix ? InputTerms{.use_velocity = true}
                                           : input_terms<T, S::dimensions>(as_force(next));
    return engine;
  }

  /// The last part of a set-up that may throw.
  void link(const F& next, S& state, const ForceTraits& present) {
    Parts<S> parts = present.constrains || present.has_mass_matrix ? parts_of_force(next, state)
                                                                   : Parts<S>{state};
    Cloned<Joints<S>> linked = parts.joints(this->joints.get());
    if (linked && this->accelerate_packs != nullptr) linked->reserve_lanes();
    if (linked) linked->admit(state);
    this->joints = std::move(linked);
    this->inertia = std::move(parts.inertia);
  }

  // None is empty after the first `bind`. A lambda cannot be assigned, but can be made anew.
  std::optional<F> force_;
  std::optional<Scratch> steps_, samples_;
};

/// A force and a stepper, which together choose an engine. With `Extended`, an extension
/// that is no part of the force may add reactions to it.
template <class S, ForceLike F, Stepper Options, bool Extended>
class Binding final : public HeldForce<S, F> {
  using Held = HeldForce<S, F>;
  using T = typename S::Value;
  static constexpr bool has_velocities = Options::Method::accepts_velocity;
  static constexpr bool may_react = Extended || Held::known.reacts || Held::known.constrains;
  using Rattle = typename WithConstraints<typename Options::Method>::Type;
  static constexpr bool rattles = !std::is_void_v<Rattle>;
  static constexpr bool has_variables =
      has_velocities &&
      (requires { requires Options::Method::template Worker<SlotsFor<S>>::needs_only_accelerations; } ||
       requires { requires Options::Method::can_do_with_accelerations; });

  /// A method moves variables as velocities, and reactions depend on those.
  static constexpr ForceTraits with_reactions(ForceTraits force) {
    force.uses_velocity = force.uses_velocity || force.moves_variables || force.constrains ||
                          (Extended && has_velocities);
    force.accepts_packs =
        force.accepts_packs && !Extended &&
        (force.chosen_at_run_time || !(force.constrains && force.has_mass_matrix));
    return force;
  }
  /// All that the force may do.
  static constexpr ForceTraits bounds = [] {
    ForceTraits force = Held::known;
    force.accepts_packs = force.accepts_packs || requires { requires F::may_accept_packs; };
    return with_reactions(force);
  }();

  static constexpr bool overdamped = requires { requires Options::Method::is_overdamped; };
  static constexpr Abilities abilities{.velocities = has_velocities,
                                       .variables = has_variables,
                                       .constrained_form = rattles,
                                       .overdamped = overdamped,
                                       .collisions = Extended,
                                       .derivatives = is_dual<T>};
  static_assert(assert_fit<Held::known, abilities>());

 public:
  Binding(F force, Options options) : Held(std::move(force)), stepper(std::move(options)) {
    this->is_extended = Extended;
  }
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
    ForceTraits force = bounds;
    force.moves_variables = false;
    for (const Index bodies : {1, S::capacity}) {
      with_engine_for({bodies, 0, force}, [&]<class M, class Fields, ForceTraits Traits>() {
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

  /// For an `AnyForce`, one engine serves with variables and without, if it can.
  template <class M, class Fields, ForceTraits Traits>
  static constexpr bool on_slots =
      Traits.moves_variables ||
      (Traits.chosen_at_run_time && Traits.uses_velocity && S::capacity == Dynamic &&
       has_variables && opaque<M, Fields, Traits>);

  using Own = typename OwnEngine<typename Options::Method, S>::Type;

  template <class M, class Fields, ForceTraits Traits>
  using WithWorker = MethodEngine<
      S, M, Fields,
      std::conditional_t<
          on_slots<M, Fields, Traits>,
          SlotProblem<S, on_packs<M, Fields, Traits>,
                      std::conditional_t<std::derived_from<M, FewVariablesMethod>, F, void>>,
          std::conditional_t<opaque<M, Fields, Traits> || !has_worker<M>,
                             OpaqueProblem<S, Traits.uses_velocity, on_packs<M, Fields, Traits>>,
                             Problem<S, F, Traits, may_react>>>,
      HasStep<Options>, HasTolerance<Options>>;

  template <class M, class Fields, ForceTraits Traits>
  using EngineFor = std::conditional_t<std::is_void_v<Own>, WithWorker<M, Fields, Traits>, Own>;

  /// Calls `use.operator()<Method, Fields, Traits>()` with what suits a situation.
  template <class Use>
  static constexpr void with_engine_for(const Situation& situation, const Use& use) {
    const auto choose_free = [&]<int N, ForceTraits Traits>() {
      Choice<Options>::template choose<T, N, Traits>(situation, [&]<class M>() {
        // Only then can a fast mode die out, and so leave the motion stiff.
        constexpr bool damps =
            Traits.uses_velocity && (Held::known.uses_velocity || Held::known.moves_variables);
        using Fit =
            std::conditional_t<!damps, typename WithoutVelocity<M>::Type,
                               std::conditional_t<watches_stiffness<Options>, UnlessStiff<M>, M>>;
        use.template operator()<Fit, Field<T, S::dimensions, N>, Traits>();
      });
    };
    const auto choose = [&]<int N, ForceTraits Traits>() {
      constexpr bool may_rattle =
          rattles && Traits.constrains && Traits.uses_velocity >= has_velocities;
      if constexpr (may_rattle) {
        if (situation.force.constrains)
          return use.template operator()<Rattle, Field<T, S::dimensions, N>, Traits>();
      }
      if constexpr (!may_rattle || Traits.chosen_at_run_time)
        choose_free.template operator()<N, Traits>();
    };
    if constexpr (bounds.chosen_at_run_time) {
      constexpr auto only_bodies = [](bool uses_velocity) {
        ForceTraits force = bounds;
        force.uses_velocity = uses_velocity;
        force.moves_variables = false;
        return force;
      };
      if constexpr (has_variables && bounds.moves_variables) {
        if (situation.force.moves_variables) return choose.template operator()<Dynamic, bounds>();
      }
      if constexpr (has_velocities) {
        if (situation.force.uses_velocity)
          return choose.template operator()<S::capacity, only_bodies(true)>();
      }
      choose.template operator()<S::capacity, only_bodies(false)>();
    } else if constexpr (bounds.moves_variables) {
      if constexpr (watches_stiffness<Options> && !chooses_as_in_lanes<Options> &&
                    bounds.accepts_packs && lanes<T> >= most_few_variables &&
                    requires(const F& force, T* y) { add_rates(force, T(), y, y, 0); }) {
        if (situation.bodies == 0 && situation.variables > 0 &&
            situation.variables <= most_few_variables)
          return use.template operator()<UnlessStiff<FewVariablesMethod>, SlotsFor<S>, bounds>();
      }
      if constexpr (has_variables) choose.template operator()<Dynamic, bounds>();
    } else {
      // A state of run-time size that holds one body runs as if its type said so.
      if constexpr (S::capacity == Dynamic && !may_react && !is_pack<T> && !bounds.noisy &&
                    has_worker<typename Options::Method>) {
        if (situation.bodies == 1) return choose.template operator()<1, bounds>();
      }
      choose.template operator()<S::capacity, bounds>();
    }
  }

  IMPETUS_DETAIL_COLD Cloned<Engine<S>> make_engine(const F& force, typename Held::Scratch& scratch,
                                                    const S& state, ForceTraits& present) override {
    if constexpr (bounds.chosen_at_run_time) require_fit(present, abilities);
    present = with_reactions(present);
    auto settings = settings_of<Lane<T>>(stepper);
    if constexpr (requires { Options::Method::check_force(present, true); })
      Options::Method::check_force(present, settings.step > 0);
    if constexpr (bounds.noisy && HasTolerance<Options>) {
      allow_for_noise(settings, noise_of(as_force(force), view_of(state)).relative);
    }
    const Situation situation{state.size(), settings.tolerance, present,
                              present.moves_variables ? state.variable_count() : 0};
    Cloned<Engine<S>> engine;
    with_engine_for(situation, [&]<class M, class Fields, ForceTraits Traits>() {
      using Chosen = EngineFor<M, Fields, Traits>;
      using Whole = Problem<S, F, Traits, may_react>;
      constexpr bool solves = newton_of<M> != Newton::never && !is_pack<T>;
      if constexpr ((opaque<M, Fields, Traits> && on_packs<M, Fields, Traits>) ||
                    (solves && Traits.accepts_packs && lanes<T> > 1))
        this->accelerate_packs = &Held::template accelerate_on<Wide<T>>;
      // A law on bodies alone has never had to take dual numbers under `Adaptive`. For the many
      // columns of a cloth, differences in lanes are three times as fast.
      if constexpr (solves && Traits.accepts_packs && !Traits.chosen_at_run_time &&
                    std::floating_point<T> &&
                    (newton_of<M> == Newton::radau || (has_worker<M> && Traits.moves_variables)))
        this->accelerate_duals = &Held::template accelerate_on<JacobianDual<T>>;
      if constexpr (std::same_as<Chosen, Own>) {
        engine = engine.template make<Chosen>(this->engine_rooms, settings, situation,
                                              std::as_const(stepper), force, state, Extended);
      } else if constexpr (RandomMethod<M>) {
        engine = engine.template make<Chosen>(this->engine_rooms, settings, situation,
                                              situation.slots(), std::as_const(stepper), state);
      } else if constexpr (!Traits.moves_variables &&
                           std::is_constructible_v<typename M::template Worker<Fields>,
                                                   const Options&, Whole&>) {
        Whole f({*this, state, nullptr}, force, scratch);
        engine = engine.template make<Chosen>(this->engine_rooms, settings, situation,
                                              std::as_const(stepper), f);
      } else {
        engine = engine.template make<Chosen>(this->engine_rooms, settings, situation,
                                              situation.slots());
      }
    });
    return engine;
  }
};

}  // namespace impetus::detail
