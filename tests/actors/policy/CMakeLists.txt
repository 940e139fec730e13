troupe_test(scripted_policy LINKS troupe_kit)
