! Every kind of procedure and argument in device code. `exercise` runs on the host and on the device, and must agree.
module vectors
  implicit none
  private
  public :: vector, tagged, operator(+), operator(.dot.), assignment(=), magnitude, wp
  integer, parameter :: wp = selected_real_kind(12, 200)

  type vector
    real(wp) :: x = 1, y = 2
  contains
    procedure :: stretch
    procedure, pass(self) :: away => distance
    generic :: change => stretch
  end type
  type, extends(vector) :: tagged
    integer(2) :: tags(0:2) = [4_2, 5_2, 6_2]
    character(3) :: name = 'ab'
  end type

  interface operator(+)
    module procedure add
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure from_number
  end interface
  interface magnitude
    module procedure of_vector, of_integer, of_list
  end interface
contains
  elemental type(vector) function add(a, b)
    type(vector), intent(in) :: a, b
    add = vector(a%x + b%x, y=a%y + b%y)
  end function
  pure real(wp) function dot(a, b)
    type(vector), intent(in) :: a, b
    dot = a%x*b%x + a%y*b%y
  end function
  subroutine from_number(a, number)
    type(vector), intent(out) :: a
    integer, intent(in) :: number
    a%x = number
  end subroutine
  subroutine stretch(self, by)
    class(vector), intent(inout) :: self
    integer, value :: by
    by = by + 1
    self%x = by*self%x
  end subroutine
  real(wp) function distance(origin, self)
    real(wp), intent(in) :: origin
    class(vector), intent(in) :: self
    distance = self%y - origin
  end function
  real(wp) function of_vector(a)
    type(vector), intent(in) :: a
    of_vector = abs(a%x) + abs(a%y)
  end function
  elemental real(wp) function of_integer(i)
    integer, intent(in) :: i
    of_integer = 10*abs(i)
  end function
  real(wp) function of_list(list)
    real(wp), intent(in) :: list(0:)
    of_list = list(0) + 2*list(ubound(list, 1)) + size(list)
  end function
end module

module work
  use vectors, length => magnitude
  implicit none
  type(vector), parameter :: corner = vector(3, 4)
contains
  recursive integer function triangle(n) result(total)
    integer, intent(in) :: n
    total = 0
    if (n > 0) total = n + triangle(n - 1)
  end function

  function ramp(n, start)
    integer, intent(in) :: n, start
    real(wp) :: ramp(n)
    integer :: i
    ramp = [(start + i, i = 1, n)]
  end function

  subroutine double(count, values)
    integer :: count
    real(wp) :: values(*)
    values(:count) = 2*values(:count)
  end subroutine

  subroutine exercise(seed, out)
    !$acc routine seq
    integer, intent(in) :: seed
    real(wp), intent(out) :: out(:)
    real(wp), target :: cells(-1:2, 3)
    real(wp), pointer :: row(:), cell
    type(vector) :: v, pair(2)
    type(tagged) :: t
    integer :: calls, k
    real(wp) :: x, square
    integer :: primes(4)
    data primes /2, 3, 2*5/
    square(x) = x*x + seed

    calls = 0
    v = seed
    v = v + corner
    call v%change(2)
    call t%stretch(seed)
    pair = v
    pair = pair + [corner, t%vector]
    out(1) = (v .dot. pair(2)) + t%away(0.5_wp) + t%tags(mod(seed, 3)) + sum(pair%x)
    out(2) = length(v) + sum(length([seed, -2])) + length(ramp(3, seed)) + triangle(mod(seed, 6))

    cells = reshape(ramp(12, seed), shape(cells))
    call double(3, cells(0, :))
    call double(5, cells(1, 2))
    row => cells(2, ::2)
    row = row(2:1:-1)
    cell => row(2)
    cell = cell + merge(1, 0, associated(row, cells(2, ::2)))
    out(3) = length(cells(:, 2)) + length(row) + sum(cells*cells)

    do k = 1, 3
      call tally(k + 1)
    end do
    associate (first => cells(-1, calls - 8), column => cells(:, 3), twice => 2*seed)
      calls = 0
      first = first + twice
      column(1) = column(2)
    end associate
    block
      real(wp) :: k(2)
      k = cells(-1, 1:3:2)
      out(4) = square(k(1)) + k(2) + primes(1 + mod(seed, 4))
    end block

    t%name(3:3) = achar(iachar('a') + mod(seed, 3))
    select case (t%name)
    case ('aba'); out(5) = 1
    case default; out(5) = len_trim(t%name)
    case ('abb'); out(5) = 2
    end select
  contains
    subroutine tally(amount)
      integer :: amount
      calls = calls + amount
      cells(0, 1) = cells(0, 1) + calls
    end subroutine
  end subroutine
end module

program procedures
  use work
  implicit none
  integer, parameter :: n = 517
  real(wp) :: got(n, 5), want(n, 5)
  integer :: i

  !$acc parallel loop copyout(got)
  do i = 1, n
    call exercise(i, got(i, :))
  end do
  do i = 1, n
    call exercise(i, want(i, :))
  end do
  if (any(got /= want)) then
    print *, 'differences by column:', count(got /= want, 1)
    error stop
  end if
  print '(a)', 'ok'
end program
