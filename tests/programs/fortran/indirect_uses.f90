! Variables and constants that a region or the host needs without naming them in the usual way.
module tables
  integer, parameter :: count = 3
  real, parameter :: weights(count) = [1, 2, 3]
  complex, parameter :: half_turn = exp((0, 1) * acos(-1.0))
  real :: gravity = 10
  integer :: visits(8) = 0
contains
  real function weight_of(mass, place)
    !$acc routine seq
    real :: mass
    integer :: place
    visits(place) = visits(place) + 1
    weight_of = mass * gravity
  end function
end module

program indirect_uses
  use, intrinsic :: ieee_arithmetic
  use tables, only: weights, half_turn, weight_of
  type block_type
    real, allocatable :: u(:)
  end type
  type domain
    type(block_type), allocatable :: blocks(:)
  end type
  type(block_type) :: blocks(2)
  type(domain) :: whole
  real, target :: a(8), b(8)
  real, pointer :: view(:)
  real :: r(8)
  integer :: order(5), width
  common /steps/ dt
  advanced(x) = x + dt

  dt = 0.5
  !$acc parallel loop
  do i = 1, 8
    r(i) = advanced(weight_of(real(i), i)) + dot_product(weights, weights) + nint(real(half_turn))
  end do
  if (any(r /= [(10 * i + 13.5, i = 1, 8)]) .or. .not. all_visited()) error stop 1

  order = [2, 3, 4, 5, 1]
  !$acc kernels
  order(order) = [(i, i = 1, 5)]
  width = sum(order)
  !$acc end kernels
  block
    character(len=width) :: line
    if (any(order /= [5, 1, 2, 3, 4]) .or. len(line) /= 15) error stop 2
  end block

  a = 1
  view => a
  !$acc parallel loop
  do i = 1, 8
    r(i) = view(i)
    if (associated(view, a) .and. .not. associated(view, b)) r(i) = ieee_value(r(i), ieee_negative_inf)
  end do
  if (any(r > -huge(r))) error stop 3

  !$acc serial copy(a)
  call add_twice(a(1), (a(1)))
  !$acc end serial
  if (a(1) /= 3) error stop 5

  allocate(whole%blocks(2))
  do k = 1, 2
    allocate(blocks(k)%u(8), whole%blocks(k)%u(8))
    !$acc parallel loop copyout(blocks(k)%u, whole%blocks(k)%u)
    do i = 1, 8
      blocks(k)%u(i) = k
      whole%blocks(k)%u(i) = i * k
    end do
  end do
  if (sum(blocks(2)%u) /= 16 .or. sum(whole%blocks(2)%u) /= 72) error stop 4
contains
  subroutine add_twice(total, term)
    total = total + term
    total = total + term
  end subroutine

  logical function all_visited()
    use tables, only: visits
    all_visited = all(visits == 1)
  end function
end program
