! What a GPU cannot run, and names that nothing declares, are each refused at their line.
module shapes
  use library_with_no_summary, only: tolerance
  implicit none
  type shape_type
    real, allocatable :: corners(:)
  contains
    procedure :: area
  end type
contains
  real function area(self)
    class(shape_type), intent(in) :: self
    area = sum(self%corners)
  end function

  subroutine run(n, cells, wide, any_shape, copy)
    integer :: n, i
    real :: cells(n)
    real(16) :: wide
    real, allocatable :: work(:)
    class(shape_type) :: any_shape
    type(shape_type) :: copy, original
    !$acc parallel loop
    do i = 1, n
      cells(i) = akp(i)             ! expect: `akp` is not declared
      cells(i) = tolerance          ! expect: may come from `library_with_no_summary`
      cells(i) = wide               ! expect: `real(16)` in device code
      cells(i) = any_shape%area()   ! expect: resolved at run time
      copy = original               ! expect: has allocatable components
      allocate(work(n))             ! expect: `allocate` in device code
      call random_number(cells(i))  ! expect: `random_number` in device code
      call elsewhere(cells(i))      ! expect: `elsewhere`, which has no device code
      read (*, *) cells(i)          ! expect: this `read` in device code
      print '(g12.4)', cells(i)     ! expect: this format in device code
      cells(i) = (1 +               ! expect: expected an expression
      if (i > 5) go to 10           ! expect: a label outside the device code
      return                        ! expect: `return` cannot leave
    end do
10  continue
    !$acc data copy(cells)          ! expect: has no `end data`
    !$acc parallel loop             ! expect: must be followed by a `do` loop
    cells = 0
  end subroutine
end module
