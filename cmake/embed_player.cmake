# Writes include/impetus/io/player.hpp from the files in web/: cmake -P cmake/embed_player.cmake
# With -DCHECK=ON it only fails if that header is out of date.
set(root ${CMAKE_CURRENT_LIST_DIR}/..)
set(header "// Generated from web/ by cmake/embed_player.cmake. Edit those files, and run it again.\n")
string(APPEND header "#pragma once\n\n#include <string_view>\n\n// clang-format off\nnamespace impetus::detail {\n")

# A literal for each file, since MSVC limits one to 16 KB.
function(embed name)
  string(APPEND header "\ninline constexpr std::string_view ${name} =")
  foreach(source IN LISTS ARGN)
    file(READ ${root}/web/${source} content)
    string(APPEND header "\nR\"player(${content})player\"")
  endforeach()
  set(header "${header};\n" PARENT_SCOPE)
endfunction()

embed(player_html player.html)
embed(player_css player.css)
embed(player_js common.js gestures.js camera.js scene.js axis.js plot.js player.js)
string(APPEND header "\n}  // namespace impetus::detail\n")

set(path ${root}/include/impetus/io/player.hpp)
if(CHECK)
  file(READ ${path} present)
  if(NOT present STREQUAL header)
    message(FATAL_ERROR "player.hpp is out of date. Run: cmake -P cmake/embed_player.cmake")
  endif()
else()
  file(WRITE ${path} "${header}")
endif()
