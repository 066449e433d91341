<?xml version="1.0"?>
<opencv_storage>
<opencv_ml_svm>
  <format>3</format>
  <svmType>C_SVC</svmType>
  <kernel>
    <type>INTER</type>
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
  <sv_total>11</sv_total>
  <support_vectors>
    <_>
      0.125730217 0.80184269 2.32021141</_>
    <_>
      0.104900114 0.196495935 2.18079758</_>
    <_>
      -2.3250308 0.671812475 1.37704456</_>
    <_>
      1.36646342 0.0022079898 2.17575502</_>
    <_>
      0.903470159 1.14101839 1.62825036</_>
    <_>
      0.540845573 1.3219887 2.17768645</_>
    <_>
      -0.653828621 0.805579543 2.3919878</_>
    <_>
      -0.313922822 3.18703103 2.98012924</_>
    <_>
      0.696042717 -0.776176929 1.66914868</_>
    <_>
      -0.436435252 -0.754702866 2.86968398</_>
    <_>
      -0.495910734 1.49345446 1.87071371</_></support_vectors>
  <decision_functions>
    <_>
      <sv_count>11</sv_count>
      <rho>-0.89808651683568907</rho>
      <alpha>
        0.29690634123103832 0.12795647897428869 1.2883367272884794 2.
        0.2031659870472079 2. -0.16252245337565538 -1.1833505301636489
        -2. -1.1215857885036262 -1.4489067624980836</alpha>
      <index>
        6 10 9 5 2 1 4 3 0 7 8</index></_></decision_functions></opencv_ml_svm>
</opencv_storage>
