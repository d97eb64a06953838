"""What is asked of a sampler's draws. Short of "good" it tries to mend them; short of "usable" they fail."""

GOOD_RHAT, USABLE_RHAT = 1.01, 1.05
NEAR_RHAT = 1.1  # above it, longer chains are unlikely to come to agree
GOOD_ESS, USABLE_ESS = 400, 100  # in the bulk and in the tails
USABLE_DIVERGENCES = 0.001  # as a share of the transitions; good is none
FEWEST_DRAWS = 80  # with fewer, R-hat and ESS say nothing

UNTRUSTED = "This fit can't be trusted:"  # how the status of draws that fall short begins
