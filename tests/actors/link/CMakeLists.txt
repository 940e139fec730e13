troupe_test(link LINKS troupe_kit)
