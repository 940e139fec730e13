troupe_test(scripted_bridge LINKS troupe_kit)
