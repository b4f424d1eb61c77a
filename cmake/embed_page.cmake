# Joins the sources of scout.html into one C++ file: cmake -DSOURCES=io/html/page -DOUTPUT=FILE -P embed_page.cmake
#
# A page that is opened as a file cannot import modules, so they become one. Their top-level names must therefore differ.

function(join_files result)
  set(all "")
  foreach(name IN LISTS ARGN)
    file(READ ${SOURCES}/${name} text)
    string(APPEND all "\n${text}")
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

file(GLOB style_files RELATIVE ${SOURCES} ${SOURCES}/*.css)
join_files(styles ${style_files})

# Only data.js and main.js do anything when they load.
file(GLOB script_files RELATIVE ${SOURCES} ${SOURCES}/*.js)
list(REMOVE_ITEM script_files data.js main.js)
join_files(scripts ${script_files} data.js main.js)
string(REGEX REPLACE "\nimport [^;]*;" "" scripts "${scripts}")
string(REPLACE "\nexport " "\n" scripts "${scripts}")

file(READ ${SOURCES}/index.html page)
string(CONFIGURE "${page}" page @ONLY)
string(REPLACE "<!-- data -->" ")page\";\nextern const std::string_view page_tail = R\"page(" page "${page}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace scout::html {
extern const std::string_view page_head = R\"page(${page})page\";
}
")
