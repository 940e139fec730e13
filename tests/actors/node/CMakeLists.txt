troupe_test(io_loop LINKS troupe_node)
