module state
  use kinds, real_kind => wp
  implicit none
  real(real_kind) :: gain
  !$acc declare create(gain)

  interface
    module subroutine amplify(x)
      !$acc routine seq
      real(real_kind), intent(inout) :: x
    end subroutine
  end interface
end module

submodule (state) state_body
contains
  module procedure amplify
    !$acc routine seq
    x = gain*x
  end procedure
end submodule

! Its caller sees no interface.
subroutine add_ends(n, values, total)
  !$acc routine seq
  use kinds, only: wp
  integer :: n
  real(wp) :: values(n), total
  total = total + values(1) + values(n)
end subroutine

integer function ticket()
  !$acc routine seq
  integer :: issued = 10
  !$acc atomic capture
  issued = issued + 1
  ticket = issued
  !$acc end atomic
end function
