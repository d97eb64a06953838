"""Static Hamiltonian Monte Carlo, which takes over from NUTS where the posterior is nearly normal."""
