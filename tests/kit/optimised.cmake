# The simulator's time goes into the kit and itself, so these two are compiled as the product is, and not as tests.
get_directory_property(options COMPILE_OPTIONS)
list(REMOVE_ITEM options -O0)
get_directory_property(definitions COMPILE_DEFINITIONS)
list(FILTER definitions EXCLUDE REGEX _DYN_LINK)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}" COMPILE_DEFINITIONS "${definitions}")
