<?xml version="1.0"?>
<opencv_storage>
<opencv_ml_svm>
  <format>3</format>
  <svmType>C_SVC</svmType>
  <kernel>
    <type>RBF</type>
    <gamma>0.5</gamma></kernel>
  <C>2.</C>
  <term_criteria><epsilon>9.9999999999999995e-07</epsilon>
    <iterations>1000000</iterations></term_criteria>
  <var_count>3</var_count>
  <class_count>2</class_count>
  <class_labels type_id="opencv-matrix">
    <rows>2</rows>
    <cols>1</cols>
    <dt>i</dt>
    <data>
      -1 1</data></class_labels>
  <sv_total>13</sv_total>
  <support_vectors>
    <_>
      0.125730217 0.80184269 2.32021141</_>
    <_>
      0.104900114 0.196495935 2.18079758</_>
    <_>
      -2.3250308 0.671812475 1.37704456</_>
    <_>
      0.411630541 2.56377006 1.93573272</_>
    <_>
      0.903470159 1.14101839 1.62825036</_>
    <_>
      0.540845573 1.3219887 2.17768645</_>
    <_>
      1.49343109 -0.888598323 2.75696182</_>
    <_>
      -0.313922822 3.18703103 2.98012924</_>
    <_>
      1.80163491 2.97265553 2.1786902</_>
    <_>
      0.696042717 -0.776176929 1.66914868</_>
    <_>
      -0.436435252 -0.754702866 2.86968398</_>
    <_>
      -0.495910734 1.49345446 1.87071371</_>
    <_>
      -2.20350981 1.07804346 2.34184313</_></support_vectors>
  <decision_functions>
    <_>
      <sv_count>13</sv_count>
      <rho>0.23627939187198199</rho>
      <alpha>
        0.49964440883381456 1.5904177520992084 1.0634758644584315 2.
        0.73426645311657168 2. -2. -1.0069483848225271 -2.
        -0.59829235242343903 -0.63499385394066254 -0.38973263101106009
        -1.2578372563103366</alpha>
      <index>
        12 11 10 5 2 1 4 3 0 6 7 8 9</index></_></decision_functions></opencv_ml_svm>
</opencv_storage>
