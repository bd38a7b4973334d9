set(examples spring_by_hand spring_mass sun_and_earth n_bodies charges custom_force
             pendulum driven_pendulum newtons_cradle bouncing_ball outer_solar_system)

set(demo_commands "")
foreach(name IN LISTS examples)
  impetus_add_program(${name} ${name}.cpp)
  add_test(NAME example.${name} COMMAND ${name})
  set_tests_properties(example.${name} PROPERTIES LABELS "example;accuracy")
  list(APPEND demo_commands COMMAND ${CMAKE_COMMAND} -E echo "== ${name}" COMMAND ${name})
endforeach()

add_custom_target(demo ${demo_commands} USES_TERMINAL VERBATIM)
