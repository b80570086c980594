subroutine @NAME@(n, m, l, p, w, a, b, c, results)
integer :: n, m, l, p, w, i, j, k, q, v
integer(8), dimension(0:w - 1, 0:w - 1, 0:layers - 1) :: a, b, c
integer(8) :: results(9), s1, s2, h(0:6)@LOCALS@
s1 = 5; s2 = -3; h = 0
@REGION@
results = [h, s1, s2]
end subroutine

