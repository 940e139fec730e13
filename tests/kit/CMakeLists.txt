# Optimised with the product, since the simulator spends its time here.
get_directory_property(options COMPILE_OPTIONS)
list(REMOVE_ITEM options -O0)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

troupe_library(kit HEADERS msgpack LINKS troupe_node)
