troupe_test(gateway LINKS troupe_gateway)
