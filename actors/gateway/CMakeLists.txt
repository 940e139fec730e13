troupe_library(gateway HEADERS msgpack LINKS troupe_protocol troupe_net troupe_submit troupe_config
               troupe_classad troupe_process troupe_store troupe_system ${PROMETHEUS_LIBRARY})

# The dashboard. A change to it costs a bundling and a link, and compiles no C++.
find_program(ESBUILD esbuild REQUIRED)
find_path(NODE_MODULES chart.js/package.json PATHS /usr/share/nodejs REQUIRED)
set(web "${CMAKE_CURRENT_SOURCE_DIR}/web")
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS web/src/*)
add_custom_command(
  OUTPUT dashboard.o
  BYPRODUCTS app.js app.css
  COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${NODE_MODULES}"
          "${ESBUILD}" "app=${web}/src/main.ts" "app=${web}/src/style/main.css"
          --bundle --minify --target=es2020 --outdir=. --log-level=warning
  COMMAND "${CMAKE_CXX_COMPILER}" -c "${web}/embedded.S" "-Wa,-I${web}/src" -o dashboard.o
  DEPENDS ${web_sources} web/embedded.S
  COMMENT "Bundling the dashboard"
  VERBATIM)
target_sources(troupe_gateway PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/dashboard.o")
