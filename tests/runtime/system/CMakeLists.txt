troupe_test(system_library LINKS troupe_system)
