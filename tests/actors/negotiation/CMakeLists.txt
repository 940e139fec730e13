troupe_test(negotiation LINKS troupe_kit)
