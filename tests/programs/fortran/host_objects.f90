! What a region can take from the host: objects, pointers, assumed sizes, text and allocatable scalars.
module fields
  implicit none
  type :: field
    real(8), allocatable :: u(:,:)
    integer :: n
  contains
    procedure :: fill
  end type
  type counter
    integer :: total = 0
  end type
  real(8), allocatable :: bias(:)
  integer, parameter :: n = 701, sizes(3) = [5, n, 9]
contains
  subroutine fill(this)
    class(field), intent(inout) :: this
    integer :: i, j
    associate (u => this%u, last => this%n)
      !$acc parallel loop collapse(2) copy(u)
      do j = 1, last
        do i = 1, last
          u(i,j) = i + j
        end do
      end do
    end associate
    !$acc enter data copyin(this, this%u)
    !$acc kernels present(this)
    this%u = 2*this%u
    this%u(1,:) = -1
    !$acc end kernels
    !$acc exit data copyout(this%u) delete(this)
  end subroutine

  subroutine gather(rows, a, dense, strided, which)
    integer :: rows, which, i
    real(8) :: a(rows, *)
    real(8), contiguous :: dense(0:)
    real(8), pointer :: strided(:)
    !$acc parallel loop copy(a(:,1:2))
    do i = 1, sizes(which)
      a(i,2) = dense(i-1) + strided(i) + bias(i)
    end do
  end subroutine

  subroutine tally(hits, amount)
    type(counter) :: hits
    integer :: amount
    if (amount < 0) amount = 0
    !$omp atomic
    hits%total = hits%total + amount
  end subroutine

  subroutine bump(count, word)
    integer :: count
    character(*) :: word
    count = count + len(word)
    word = word(2:)
  end subroutine
end module

program host_objects
  use fields
  implicit none
  type(field) :: f
  type(counter) :: hits
  real(8) :: a(n,2), w(n), total
  real(8), target :: b(2*n)
  real(8), pointer :: odd(:)
  real(8), allocatable :: factor
  complex(8) :: z
  character(4) :: names(3), copies(n), word
  integer :: i, j, count

  f%n = 67
  allocate(f%u(67,67), bias(n), factor)
  bias = 1; factor = 2; a = 0
  call f%fill()
  if (f%u(2,3) /= 10 .or. any(f%u(1,:) /= -1)) error stop 'an object'
  b = [(i, i = 1, 2*n)]
  odd => b(::2)
  call gather(n, a, b, odd, 2)
  if (any(a(:,2) /= [(3*i, i = 1, n)])) error stop 'dummy arrays'

  ! Each gang fills the whole of its own copy.
  !$acc parallel num_gangs(4) private(w) copy(a)
  w = 3
  !$acc loop gang
  do j = 1, 2
    a(:,j) = w + j*factor
  end do
  !$acc end parallel
  if (any(a(:,1) /= 5) .or. any(a(:,2) /= 7)) error stop 'gang-redundant array syntax'

  count = 10; word = 'wxyz'
  !$omp target map(from: total, w)
  w = 2*a(:,1)
  call bump(count, word)
  total = sum(w) + count
  !$omp end target
  if (total /= 10*n + 14 .or. count /= 10 .or. word /= 'xyz') error stop 'target'

  z = 0; names = ['ab  ', 'cd  ', 'abcd']
  !$omp target teams distribute parallel do reduction(+: z) map(from: w)
  do i = 1, n
    copies(i) = word
    copies(i)(4:) = word
    if (names(1 + mod(i, 3))(1:2) == 'ab') z = z + cmplx(2, 1)
    do j = 1, i
      if (j*j > i) exit
    end do
    w(i) = j
  end do
  if (any(copies /= 'xyzx') .or. z /= 467*cmplx(2, 1)) error stop 'text'
  if (any(w /= [(int(sqrt(real(i))) + 1, i = 1, n)])) error stop 'an index after its loop'
  count = 3
  !$omp target map(from: w)
  !$omp loop
  do i = 1, n, 2
    w(i) = 0
  end do
  w(2) = i
  !$omp end target
  !$omp target teams distribute parallel do
  do i = 1, n
    call tally(hits, count)
  end do
  if (w(2) /= n + 2) error stop 'the index of a loop construct'
  if (hits%total /= 3*n) error stop 'arguments that a callee both reads and writes'
  print '(a)', 'ok'
end program
