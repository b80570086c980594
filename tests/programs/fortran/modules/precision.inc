  integer, parameter :: wp = kind(1.0d0)
