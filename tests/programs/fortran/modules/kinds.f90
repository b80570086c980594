! No directive here, yet device code in other files needs its kinds, constants, types and procedures.
module kinds
  implicit none
  private :: hidden
  include 'precision.inc'
  real(wp), parameter :: taps(0:2) = [0.25_wp, 0.5_wp, 0.25_wp]
  real(wp), parameter :: hidden = 3

  type cell
    integer(1) :: flag = 0
    real(16) :: wide = 0
    character(:), allocatable :: label
    class(*), allocatable :: anything
    real(wp), pointer :: values(:) => null()
    type(cell), pointer :: next => null()
    complex(wp) :: phase(2) = (0, 1)
  end type
contains
  pure real(wp) function smooth(values, i)
    real(wp), intent(in) :: values(:)
    integer, intent(in) :: i
    smooth = hidden*dot_product(taps, values(i-1:i+1))
  end function
end module
