C     A region that stays on the host leaves its private variables as
C     the device does, also for the rest of the region.
      PROGRAM HOSTED
      CALL RUN(.TRUE.)
      CALL RUN(.FALSE.)
      END

      SUBROUTINE RUN(OFFLD)
      LOGICAL OFFLD
      INTEGER A(4, 3), B(3), T
      T = 10
!$OMP TARGET MAP(FROM: A, B) IF(OFFLD)
      DO 10 J = 1, 3
      B(J) = T
!$OMP PARALLEL DO PRIVATE(T)
      DO 10 I = 1, 4
      T = I * J
      A(I, J) = T
   10 CONTINUE
!$OMP PARALLEL PRIVATE(T)
      T = 0
!$OMP END PARALLEL
      B(1) = B(1) + T
!$OMP END TARGET
      IF (ANY(B .NE. [20, 10, 10]) .OR. A(4, 3) .NE. 12) STOP 1
      END
