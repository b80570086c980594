! Clauses name some components of a variable, and regions use others.
program members_of_objects
  implicit none
  type state
    real :: dt = 2, c(4) = 1
    integer :: n = 4
    real, allocatable :: u(:)
  end type
  type(state) :: s, all(3)
  integer :: i, step

  !$acc parallel loop copy(s%c)
  do i = 1, 4
    s%c(i) = s%c(i) * s%dt
  end do
  allocate(s%u(4), source=0.0)
  !$acc data copy(s%u) copyin(s%c)
  do step = 1, 2
    s%dt = step
    !$acc parallel loop
    do i = 1, 4
      s%u(i) = s%u(i) + s%dt * s%c(2)
    end do
  end do
  !$acc end data
  if (any(s%u /= 6)) error stop 1

  !$acc enter data copyin(s%n, s%u)
  call halve(s)
  !$acc exit data copyout(s%u) delete(s%n)
  if (any(s%u /= 3)) error stop 2

  allocate(all(2)%u(-999:4), source=1.0)
  !$acc parallel loop copy(all) copy(all(2)%u(1:4))
  do i = 1, 4
    all(2)%u(i) = i
  end do
  if (sum(all(2)%u) /= 1010) error stop 4

  !$acc parallel loop copy(all(1)%c) copyin(all(3)%c)
  do i = 1, 4
    all(1)%c(i) = all(3)%c(i) + all(2)%dt
  end do
  if (any(all(1)%c /= 3)) error stop 3
contains
  subroutine halve(t)
    type(state) :: t
    !$acc parallel loop present(t)
    do i = 1, t%n
      t%u(i) = t%u(i) / 2
    end do
  end subroutine
end program
