! Checks what crosses from Fortran to the device (OpenACC): strided and assumed-size arguments, types with bound
! procedures, declare with early returns, host_data, and a scalar that changes at a wait.
module shapes
  use openacc
  implicit none
  private
  public :: box, strided, open_ended, scoped, addresses, expect

  type box
    real(8) :: gain
    integer, allocatable :: cells(:)
  contains
    procedure :: grow
  end type
contains
  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, 'wrong: ', what
    error stop 1
  end subroutine

  subroutine grow(self)
    class(box), intent(inout) :: self
    integer :: i
    !$acc parallel loop copyin(self) copy(self%cells)
    do i = lbound(self%cells, 1), ubound(self%cells, 1)
      self%cells(i) = self%cells(i) + int(self%gain)*i
    end do
  end subroutine

  subroutine strided(a)
    integer, intent(inout) :: a(0:)
    integer :: i
    !$acc parallel loop copyout(a)
    do i = 0, size(a) - 1
      a(i) = i
    end do
  end subroutine

  subroutine open_ended(a, n)
    integer, intent(in) :: n
    integer, intent(inout) :: a(3, -1:*)
    integer :: j
    !$acc parallel loop copy(a(:, 2:n))
    do j = 2, n
      a(2, j) = j
    end do
  end subroutine

  subroutine scoped(a, early)
    integer, intent(inout) :: a(:)
    logical, intent(in) :: early
    integer, allocatable :: work(:)
    !$acc declare copy(a) create(work)
    integer :: i
    if (size(a) > 0) allocate(work(size(a)))
    !$acc parallel loop present(a, work)
    do i = 1, size(a)
      work(i) = 2*a(i)
      a(i) = work(i)
    end do
    if (early) return
    !$acc parallel loop present(a, work)
    do i = 1, size(a)
      a(i) = a(i) + work(i)
    end do
  end subroutine

  subroutine on_device(a, n)
    integer, intent(in) :: n
    integer, intent(inout) :: a(n)
    integer :: i
    !$acc parallel loop deviceptr(a)
    do i = 1, n
      a(i) = -i
    end do
  end subroutine

  subroutine addresses()
    integer :: a(-2:700, 2)
    a = 0
    !$acc data copy(a)
    !$acc host_data use_device(a)
    call on_device(a(1:, 2), 700)
    !$acc end host_data
    call expect(all(a == 0), 'host_data leaves the host alone')
    !$acc update self(a(5, :))
    call expect(a(5, 2) == -5 .and. a(6, 2) == 0, 'update of a row')
    !$acc end data
    call expect(a(700, 2) == -700 .and. a(0, 2) == 0, 'host_data')
  end subroutine
end module

program views_and_lifetimes
  use shapes
  implicit none
  integer, parameter :: n = 1201
  integer :: line(n), plane(3, n), i, total
  type(box) :: b

  line = -1
  call strided(line(n:1:-3))
  call expect(line(n) == 0 .and. line(1) == 400 .and. count(line == -1) == 800, 'strided argument')

  plane = 0
  call open_ended(plane, 900)
  call expect(plane(2, 4) == 2 .and. plane(2, 902) == 900 .and. count(plane /= 0) == 899, 'assumed size')

  b%gain = 3
  allocate(b%cells(-5:n), source=1)
  call b%grow()
  call expect(b%cells(-5) == -14 .and. b%cells(n) == 1 + 3*n, 'bound procedure')

  line = 1
  call scoped(line, .true.)
  call scoped(line, .false.)
  call expect(all(line == 8), 'declare')
  call addresses()

  total = 5
  !$acc parallel loop reduction(+: total) async(1)
  do i = 1, n
    total = total + 1
  end do
  !$acc wait(1)
  call expect(total == n + 5, 'value after a wait')
  print '(a)', 'ok'
end program
