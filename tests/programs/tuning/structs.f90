! Arrays of a derived type are read in wide loads where they are aligned.
program structs
  implicit none
  type body
    real :: x, y, z, mass
  end type
  type pair
    type(body) :: first(20)
    real :: gap
    type(body) :: second(20)
  end type
  type(pair) :: both
  real :: a(700)
  integer :: i

  both%first = [(body(i, 1, 2, 3), i = 1, 20)]
  both%second = both%first
  !$acc data copyin(both)
  call weigh(20, both%first)
  call weigh(20, both%second)
  !$acc end data
contains
  subroutine weigh(terms, bodies)
    integer :: terms, i, j
    type(body) :: bodies(0:terms - 1)
    !$acc parallel loop present(bodies) copyout(a)
    do i = 1, size(a)
      a(i) = 0
      !$acc loop seq
      do j = 0, terms - 1
        a(i) = a(i) + bodies(j)%mass * (bodies(j)%x + bodies(j)%y * i + bodies(j)%z)
      end do
    end do
    if (any(a /= [(3 * (210 + 20 * (i + 2)), i = 1, size(a))])) error stop 1
  end subroutine
end program
